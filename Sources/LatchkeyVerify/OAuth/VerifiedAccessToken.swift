import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// What a verified access token (RFC 9068) says.
public struct VerifiedAccessToken: Sendable {
    /// The user's ID, or the client's when it acts for itself.
    public let subject: String
    /// The app or back end that the token was issued to.
    public let clientID: String
    public let scopes: [Scope]
    /// Every claim, among them `acr`, `amr` and `auth_time`.
    public let claims: JSON.Object
    package let expiresAt: Int64
    package let audiences: [String]
    /// The DPoP key that the token is bound to.
    package let keyThumbprint: String?

    package static let type = "at+jwt"

    /// `claims` are those of `jwt`, or nil when none of the issuer's keys signed it.
    package init(_ jwt: UnverifiedJWT, claims: JSON.Object?, issuer: String, at now: Int64, leeway: Int64 = 0) throws {
        guard let claims else { throw MalformedInput("the token is not signed by the issuer") }
        guard jwt.hasType(Self.type) else { throw MalformedInput("the token is not an access token") }
        guard try claims.require("iss", .string).isSameBytes(as: issuer) else {
            throw MalformedInput("the token is from another issuer")
        }
        expiresAt = try claims.require("exp", .numericDate)
        guard now < expiresAt + leeway else { throw MalformedInput("the token has expired") }
        guard try claims.optional("nbf", .numericDate) ?? 0 <= now + leeway else {
            throw MalformedInput("the token is not valid yet")
        }
        self.claims = claims
        subject = try claims.require("sub", .string)
        clientID = try claims.require("client_id", .string)
        audiences = try claims.require("aud", .oneOrMoreStrings)
        scopes = try (claims.optional("scope", .string) ?? "").split(atByte: " ").map(Scope.init(rawValue:))
        // A binding of another kind cannot be checked here, so it is not taken for no binding.
        keyThumbprint = try claims.optional("cnf", .object)?.require("jkt", .string)
    }

    package func requireAudience(_ audience: String) throws {
        guard audiences.containsSameBytes(as: audience) else {
            throw MalformedInput("the token is not for \(audience); ask for that resource")
        }
    }

    package func hasScope(_ scope: Scope) -> Bool {
        scopes.map(\.rawValue).containsSameBytes(as: scope.rawValue)
    }
}
