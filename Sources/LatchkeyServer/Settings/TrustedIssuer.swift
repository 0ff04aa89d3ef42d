import LatchkeyCoding
import LatchkeyIdentity
import LatchkeySupport

/// The operator's existing login, whose JWTs may vouch for a user who adds a credential.
struct TrustedIssuer: Sendable {
    let trust: IssuerTrust
    let keys: KeySource

    init(reader: SettingsReader) throws {
        let name = try reader.require("issuer", .string)
        let issuer = try reader.checking("issuer") { try URI(name).text }
        guard let keys = try KeySource(reader: reader) else {
            throw reader.error("jwks", "is missing; add it, or jwks_uri")
        }
        self.keys = keys
        trust = try IssuerTrust(
            issuer: issuer, createsUsers: reader.optional("create_users", .bool) ?? false,
            subjectIsExternalID: reader.optional("subject_is_external_id", .bool) ?? false,
            reach: reader.optional("vouch_for_enrolled_users", .bool) == true ? .all : .neverEnrolled)
    }
}
