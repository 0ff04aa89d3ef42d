import LatchkeyCoding

/// WebAuthn's `CollectedClientData`.
package struct ClientData: Sendable {
    package static let createType = "webauthn.create"
    package static let getType = "webauthn.get"

    package var type: String
    /// Base64url, as the client wrote it.
    package var challenge: String
    package var origin: String
    package var crossOrigin = false
    package var topOrigin: String?

    package init(type: String, challenge: [UInt8], origin: String) {
        self.type = type
        self.challenge = challenge.base64URL
        self.origin = origin
    }

    package init(decoding bytes: [UInt8]) throws {
        let byteOrderMark: [UInt8] = [0xEF, 0xBB, 0xBF]
        let object = try JSON.Object(parsing: bytes.dropFirst(bytes.starts(with: byteOrderMark) ? 3 : 0))
        type = try object.require("type", .string)
        challenge = try object.require("challenge", .string)
        origin = try object.require("origin", .string)
        crossOrigin = try object.optional("crossOrigin", .bool) ?? false
        topOrigin = try object.optional("topOrigin", .string)
    }

    package var encoded: [UInt8] {
        JSON.Object([
            "type": type, "challenge": challenge, "origin": origin, "crossOrigin": crossOrigin, "topOrigin": topOrigin,
        ]).json.serialized
    }
}
