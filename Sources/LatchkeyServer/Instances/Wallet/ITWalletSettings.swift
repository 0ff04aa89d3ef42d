/// What a wallet attestation says about the wallet.
struct ITWalletSettings: Sendable {
    let name: String?
    let link: String?
    let assuranceLevel: String?

    /// Nil unless the profile is switched on.
    init?(reader: SettingsReader) throws {
        name = try reader.parsed("wallet_name") { try Label.checked($0, as: "the name") }
        link = try reader.parsed("wallet_link") { try $0.checkedSecureURL() }
        assuranceLevel = try reader.parsed("aal") { try URI($0).text }
        guard try reader.optional("enabled", .bool) == true else { return nil }
    }

    func assuranceLevel(issuer: String) -> String { assuranceLevel ?? issuer + "/LoA/basic" }
}
