/// The operator's existing login, whose JWTs may vouch for a user who adds a credential.
struct TrustedIssuer: Sendable {
    let issuer: String
    let keys: KeySource
    let createsUsers: Bool
    /// Whether its `sub` is the `external_id` of users, however they were made. If not, it reaches only its own users.
    let subjectIsExternalID: Bool

    init(reader: SettingsReader) throws {
        let name = try reader.require("issuer", .string)
        issuer = try reader.checking("issuer") { try URI(name).text }
        guard let keys = try KeySource(reader: reader) else {
            throw reader.error("jwks", "is missing; add it, or jwks_uri")
        }
        self.keys = keys
        createsUsers = try reader.optional("create_users", .bool) ?? false
        subjectIsExternalID = try reader.optional("subject_is_external_id", .bool) ?? false
    }
}
