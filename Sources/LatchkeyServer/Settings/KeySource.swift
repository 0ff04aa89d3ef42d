import LatchkeyCoding
import LatchkeyCrypto
import LatchkeySupport

/// Another party's public keys: written into the settings as `jwks`, or fetched from `jwks_uri`.
enum KeySource: Sendable {
    case listed(JWKSet)
    case published(url: String)

    init?(reader: SettingsReader) throws {
        let listed = try reader.optional("jwks", .object).map { json in
            try reader.checking("jwks") { try JWKSet(json: json) }
        }
        let url = try reader.parsed("jwks_uri") { text in
            guard try URI(text).isSecure else { throw MalformedInput("it must be https, unless its host is localhost") }
            return text
        }
        switch (listed, url) {
        case (nil, nil): return nil
        case (nil, let url?): self = .published(url: url)
        case (let keys?, nil) where !keys.entries.isEmpty: self = .listed(keys)
        case (_, nil): throw reader.error("jwks", "has no usable public signature key; leave out private members")
        default: throw reader.error("jwks", "cannot be set beside jwks_uri; remove one")
        }
    }
}
