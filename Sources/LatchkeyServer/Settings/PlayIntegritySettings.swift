import LatchkeyCoding
import LatchkeyCore
import LatchkeySupport
import LatchkeyVerify

/// How an Android build's Play Integrity tokens are decoded: its setting `play_integrity`.
struct PlayIntegritySettings: Sendable {
    let keys: PlayIntegrityKeys?
    /// Whether a request without a token is refused. If not, a device can avoid a bad verdict by sending none.
    let isRequired: Bool
    private let serviceAccount: JSON?
    private let endpoint: String?

    /// Nil when there is no way to decode a token.
    init?(reader: SettingsReader) throws {
        let secret = try reader.optional("decryption_key", .string)
        let publicKey = try reader.optional("verification_key", .string)
        keys = try reader.checking("decryption_key or verification_key") {
            try (secret ?? publicKey).map { _ in
                try PlayIntegrityKeys(decryptionKey: secret ?? "", verificationKey: publicKey ?? "")
            }
        }
        serviceAccount = try reader.file("service_account") { try JSON(parsing: TextFile.read($0).utf8) }
        endpoint = try reader.parsed("endpoint") { try $0.checkedSecureURL() }
        let required = try reader.optional("required", .bool)
        isRequired = required ?? true
        guard keys != nil || serviceAccount != nil else {
            guard required == true || endpoint != nil else { return nil }
            throw reader.error("service_account", "is missing; add it, or decryption_key and verification_key")
        }
    }

    func service(transport: any HTTPTransport, clock: any WallClock) throws -> PlayIntegrityService? {
        try serviceAccount.map {
            try PlayIntegrityService(
                serviceAccount: $0, transport: transport, endpoint: endpoint ?? PlayIntegrityService.googleEndpoint,
                clock: clock)
        }
    }
}
