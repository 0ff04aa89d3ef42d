import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeySupport

/// The OpenID provider that the operator's people use today. Signing in there lets each add a first passkey here.
struct UpstreamSettings: Sendable {
    /// Many providers let people choose these, and give them to somebody else later.
    private static let changeableClaims = ["email", "preferred_username", "name", "nickname", "phone_number"]

    let issuer: URI
    /// What the pages call it.
    let name: String
    let clientID: String
    let clientSecret: String
    let matchesExternalID: Bool
    let matchesEmail: Bool
    let subjectClaim: String
    let scopes: [String]
    /// If not, a provider that does not say when the user signed in is believed to have asked them anew.
    let requiresAuthTime: Bool

    /// Nil when the section is left out.
    init?(reader: SettingsReader) throws {
        let issuer = try reader.parsed("issuer", Self.checkedIssuer)
        let name = try reader.parsed("name") { try Label.checked($0, as: "the name", limit: 64) }
        let clientID = try reader.parsed("client_id") { try Label.checked($0, as: "the client ID", limit: 255) }
        let secrets = try [
            reader.optional("client_secret", .string), reader.file("client_secret_file") { try TextFile.read($0) },
        ].compactMap { $0?.trimmed }
        let matches = try reader.optional("match_by", .list(of: .choice(of: ["external_id", "email"]))) ?? []
        let claim = try reader.parsed("subject_claim", Self.checkedClaim)
        let scopes = try reader.optional("scopes", .strings)
        requiresAuthTime = try reader.optional("require_auth_time", .bool) ?? true
        let isLeftOut =
            [name, clientID, claim].allSatisfy { $0 == nil } && (secrets + matches + (scopes ?? [])).isEmpty
        if issuer == nil, isLeftOut { return nil }

        guard let issuer else { throw reader.error("issuer", "is missing; add it") }
        guard let clientID else { throw reader.error("client_id", "is missing; add it") }
        guard secrets.count == 1, let secret = secrets.first, !secret.isEmpty else {
            throw reader.error(
                "client_secret_file", "or else LATCHKEY_UPSTREAM_CLIENT_SECRET must give the secret, and not both")
        }
        // No default is safe: external IDs that are another system's would give accounts to the wrong people.
        guard !matches.isEmpty else { throw reader.error("match_by", "is missing; list external_id, email or both") }
        let matchesExternalID = matches.contains("external_id")
        let matchesEmail = matches.contains("email")
        guard matchesExternalID || claim == nil else {
            throw reader.error("subject_claim", "would not be used; add external_id to match_by, or remove it")
        }
        self.issuer = issuer
        self.name = name ?? issuer.host ?? issuer.text
        self.clientID = clientID
        clientSecret = secret
        self.matchesExternalID = matchesExternalID
        self.matchesEmail = matchesEmail
        subjectClaim = claim ?? "sub"
        // Entra sends `oid` only with `profile`.
        let usual = (matchesEmail ? ["email"] : []) + (claim == nil || claim == "sub" ? [] : ["profile"])
        self.scopes = ["openid"] + (scopes ?? usual).filter { $0 != "openid" }
    }

    /// It makes no user, and adds only an account's first credential.
    var trust: IssuerTrust {
        IssuerTrust(
            issuer: issuer.text, createsUsers: false, subjectIsExternalID: matchesExternalID,
            reach: .neverEnrolled)
    }

    /// `reader` is that of the whole file.
    func checkAgreement(with site: Site, policy: PhonePolicy, reader: SettingsReader) throws {
        guard issuer.text != site.issuer else {
            throw reader.error("upstream", "names this server itself; name the provider that people use today")
        }
        guard !policy.requiresAttestation else {
            throw reader.error("upstream", "adds passkeys, which phone.require_attestation refuses; remove one of them")
        }
    }

    private static func checkedIssuer(_ text: String) throws -> URI {
        let uri = try URI(text)
        guard uri.isSecure, uri.query == nil, uri.fragment == nil else {
            throw MalformedInput("it must be https, unless its host is localhost, and have no query or fragment")
        }
        return uri
    }

    private static func checkedClaim(_ name: String) throws -> String {
        guard !changeableClaims.contains(name) else {
            throw MalformedInput("people can change \(name); name a claim that never changes, or match by email")
        }
        return try Label.checked(name, as: "the claim's name")
    }
}
