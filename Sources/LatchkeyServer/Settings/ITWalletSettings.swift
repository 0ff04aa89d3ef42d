import LatchkeyCoding
import LatchkeySupport

/// What a wallet attestation says about the wallet.
struct ITWalletSettings: Sendable {
    /// The client whose apps are the wallet.
    let clientID: String
    let name: String?
    let link: String?
    let assuranceLevel: String?

    /// Nil unless the profile is switched on.
    init?(reader: SettingsReader) throws {
        name = try reader.parsed("wallet_name") { try Label.checked($0, as: "the name") }
        link = try reader.parsed("wallet_link") { try $0.checkedSecureURL() }
        assuranceLevel = try reader.parsed("aal") { try URI($0).text }
        let clientID = try reader.optional("client_id", .string)
        guard try reader.optional("enabled", .bool) == true else { return nil }
        guard let clientID else { throw reader.error("client_id", "is missing; name the client that is the wallet") }
        self.clientID = clientID
    }

    func assuranceLevel(issuer: String) -> String { assuranceLevel ?? issuer + "/LoA/basic" }
}
