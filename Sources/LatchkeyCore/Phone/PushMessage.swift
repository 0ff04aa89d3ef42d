import LatchkeyCoding
import LatchkeyCrypto

/// What a push says, which is only that there is something to fetch. It travels as a compact JWE (RFC 7516).
package struct PushMessage: Sendable, Equatable {
    /// The member that holds the JWE: at the top of an APNs payload, and in FCM's `data`.
    package static let member = "latchkey"
    package static let keyByteCount = 32
    /// The `type` of a push about a new credential. The others are the kinds of operation.
    package static let noticeType = "notice"

    private static let header = #"{"alg":"dir","enc":"A256GCM"}"#.bytes.base64URL

    package let type: String
    /// The operation's. For a notice it only tells one from another.
    package let id: String

    package init(type: String, id: String) {
        self.type = type
        self.id = id
    }

    package init(opening compact: String, key: [UInt8]) throws {
        let parts = compact.trimmed.split(atByte: ".", limit: 5, keepingEmpty: true)
        guard parts.count == 5, parts[0] == Self.header, parts[1].isEmpty else {
            throw MalformedInput("this is not a Latchkey push")
        }
        let sealed = try parts[2...].flatMap { try [UInt8](base64URL: $0) }
        let json = try JSON.Object(parsing: AES.GCM.open(sealed, key: key, authenticating: Self.header.bytes))
        try self.init(type: json.require("type", .string), id: json.require("id", .string))
    }

    package func sealed(with key: [UInt8]) throws -> String {
        let plaintext = JSON.Object(["type": type, "id": id]).json.serialized
        let sealed = try AES.GCM.seal(plaintext, key: key, authenticating: Self.header.bytes)
        let (nonce, tag) = (AES.GCM.nonceByteCount, AES.GCM.tagByteCount)
        let parts = [sealed.prefix(nonce), sealed.dropFirst(nonce).dropLast(tag), sealed.suffix(tag)]
        return ([Self.header, ""] + parts.map { Array($0).base64URL }).joined(separator: ".")
    }
}
