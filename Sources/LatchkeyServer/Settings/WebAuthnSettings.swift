struct WebAuthnSettings: Sendable {
    let userVerification: Requirement
    let residentKey: Requirement
    /// Whether a `login_hint` gets an allow list, which credentials that are not discoverable need.
    let listsCredentialsForHint: Bool

    init(reader: SettingsReader) throws {
        userVerification = Requirement(
            rawValue: try reader.choice("user_verification", of: ["required", "preferred"]) ?? "required")
        residentKey = Requirement(
            rawValue: try reader.choice("resident_key", of: ["required", "preferred", "discouraged"]) ?? "required")
        listsCredentialsForHint = try reader.optional("list_credentials_for_hint", .bool) ?? false
        guard residentKey == .required || listsCredentialsForHint else {
            throw reader.error(
                "resident_key", "allows keys that could never sign in; set list_credentials_for_hint too")
        }
    }
}
