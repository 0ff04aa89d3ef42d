import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeySupport

/// What the server says about itself in OpenID Federation.
struct FederationSettings: Sendable {
    /// The entities above this one, which vouch for its key.
    var authorityHints: [String] = []
    /// Signs the entity configuration. Without it the token keys do, and those change when they are rotated.
    var key: PrivateKey?
}

extension FederationSettings {
    init(reader: SettingsReader) throws {
        authorityHints = try reader.parsedList("authority_hints") { try $0.checkedSecureURL() }
        key = try reader.file("key") { path in
            let key = try PrivateKey(pkcs8: PEM.decode(TextFile.read(path), label: "PRIVATE KEY").first ?? [])
            guard key.publicKey.curve == .p256 else { throw MalformedInput("it must be a P-256 key, in PKCS #8 PEM") }
            return key
        }
    }
}
