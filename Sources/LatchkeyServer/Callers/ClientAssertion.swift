import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyIdentity
import LatchkeyStore

/// `private_key_jwt` client authentication (RFC 7523).
struct ClientAssertion: Sendable {
    private static let type = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"

    private let jwt: UnverifiedJWT

    init?(form: Form) throws {
        guard form["client_assertion"] != nil || form["client_assertion_type"] != nil else { return nil }
        do {
            guard form["client_assertion_type"] == Self.type else {
                throw MalformedInput("client_assertion_type must be \(Self.type)")
            }
            jwt = try UnverifiedJWT(form.require("client_assertion"))
        } catch let error as MalformedInput {
            throw ClientAuthentication.refusal(error.reason)
        }
    }

    var claimedClientID: String? { jwt.unverifiedClaims["sub"]?.string }

    func verify(for client: Client, request: Request, issuer: String, keys foreignKeys: ForeignKeys) async throws
        -> Proof
    {
        guard let keys = client.keys, let claims = try await foreignKeys.claims(of: jwt, from: keys) else {
            throw MalformedInput("the assertion is not signed by one of the client's keys")
        }
        guard try ["iss", "sub"].allSatisfy({ try claims.require($0, .string).isSameBytes(as: client.id) }) else {
            throw MalformedInput("the assertion's iss and sub must be the client_id")
        }
        // An assertion that also names someone else could be brought here by them.
        let ours = [issuer, issuer + Endpoint.token, issuer + request.path]
        let audiences = try claims.require("aud", .oneOrMoreStrings)
        guard !audiences.isEmpty, audiences.allSatisfy(ours.containsSameBytes) else {
            throw MalformedInput("the assertion's aud must be \(issuer)")
        }
        let expiresAt = try claims.shortLivedExpiry(at: request.now)
        return Proof(
            singleUse: SingleUse(
                "client assertion", client.id, try claims.require("jti", .string), expiresAt: expiresAt),
            ifReplayed: ClientAuthentication.refusal("the assertion has been used before"))
    }
}

extension JSON.Object {
    /// Checks the times of another party's JWT, and returns when it stops being accepted. A long life is refused,
    /// since the JWT has to be remembered until then.
    func shortLivedExpiry(at now: Int64) throws -> Int64 {
        let leeway: Int64 = 60
        let expiresAt = try require("exp", .numericDate)
        guard now < expiresAt else { throw MalformedInput("the JWT has expired") }
        guard expiresAt <= now + 3600 + leeway else {
            throw MalformedInput("the JWT's exp must be at most an hour away")
        }
        guard try ["nbf", "iat"].allSatisfy({ try optional($0, .numericDate) ?? 0 <= now + leeway }) else {
            throw MalformedInput("the JWT's nbf or iat is in the future")
        }
        return expiresAt
    }
}
