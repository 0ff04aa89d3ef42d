/// The checks that a database and the settings belong together, made at each start.
struct Installation: Sendable {
    let settings: Settings
    let secretCheck: String

    /// Returns the sealing epoch.
    func confirm(in transaction: Transaction) throws -> String {
        guard try transaction.property(.secretCheck) ?? secretCheck == secretCheck else {
            throw SettingsError(
                "the database was made under another secret: set LATCHKEY_SECRET to it, or put back the data folder's secret file"
            )
        }
        try transaction.setProperty(.secretCheck, to: secretCheck)
        try keep(.relyingPartyID, called: "RP ID", at: settings.site.relyingPartyID, for: .webauthn, in: transaction)
        try keep(.uafAppID, called: "UAF AppID", at: settings.site.uafAppID, for: .uaf, in: transaction)
        let epoch = try transaction.property(.sealingEpoch) ?? Random.token(byteCount: 16)
        try transaction.setProperty(.sealingEpoch, to: epoch)
        return epoch
    }

    /// Credentials are tied to these names, and stop working when one changes.
    private func keep(
        _ property: Property, called name: String, at value: String, for kind: Credential.Kind,
        in transaction: Transaction
    ) throws {
        if let old = try transaction.property(property), old != value, !settings.abandonedIdentifiers.contains(old),
            try transaction.hasCredentials(of: kind)
        {
            throw SettingsError(
                "the \(name) would change from \(old) to \(value), and the credentials made for it would stop working: "
                    + "change it back, or accept that with \"abandon_credentials_of\": [\"\(old)\"]")
        }
        try transaction.setProperty(property, to: value)
    }
}
