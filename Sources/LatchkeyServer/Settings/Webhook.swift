import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeySupport

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A receiver of audit events. Requests are signed as the Standard Webhooks specification says.
struct Webhook: Sendable {
    private static let keyPrefix = "whsec_"

    let url: String
    /// What the database and the log know it by, since a URL may hold a secret.
    let id: String
    let origin: String
    private let key: [UInt8]
    /// Names, and prefixes that end in `*`.
    let events: [String]

    init(reader: SettingsReader) throws {
        let address = try reader.require("url", .string)
        let uri = try reader.checking("url") { try URI(address.trimmed) }
        guard uri.isSecure else { throw reader.error("url", "must be https, unless its host is localhost") }
        url = uri.text
        id = url.bytes.sha256.prefix(8).hex
        origin = uri.origin ?? ""
        let secrets = try [reader.optional("secret", .string), reader.file("secret_file") { try TextFile.read($0) }]
            .compactMap { $0?.trimmed }
        guard secrets.count == 1, let secret = secrets.first, secret.utf8.count >= 32 else {
            throw reader.error("secret", "or else secret_file must be given, with 32 characters or more")
        }
        key = try reader.checking("secret") {
            secret.hasPrefix(Self.keyPrefix)
                ? try [UInt8](anyBase64: String(secret.dropFirst(Self.keyPrefix.count))) : secret.bytes
        }
        let listed: [String] = try reader.parsedList("events") { name in
            guard !name.isEmpty, !name.dropLast().contains("*") else {
                throw MalformedInput("it must be an event's name, or the start of one followed by *")
            }
            return name
        }
        events = listed.isEmpty ? ["*"] : listed
    }

    func request(id: String, body: [UInt8], at now: Int64) -> HTTPRequest {
        let signature = Hash.sha256.hmac("\(id).\(now).".bytes + body, key: key)
        let headers: HTTPHeaders = [
            "Content-Type": "application/json", "webhook-id": id, "webhook-timestamp": String(now),
            "webhook-signature": "v1," + signature.base64,
        ]
        return HTTPRequest(method: "POST", url: url, headers: headers, body: Data(body))
    }
}
