import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyVerify

/// The JWT of a key binding request, signed by the key that is to be bound. Its `iss` and `aud` are the caller's to check.
struct KeyBindingAssertion: Sendable {
    private static let allowedClockLead: Int64 = 300

    let claims: JSON.Object
    let key: PublicKey
    let keyThumbprint: String
    let nonce: String
    let tag: String
    let hardwareSignature: [UInt8]

    private let jwt: UnverifiedJWT

    /// Checks the form alone, so that a malformed request is always told so.
    init(in request: Request, type: String) throws {
        let body = try request.json()
        try body.refuseMembers(otherThan: ["assertion"])
        jwt = try UnverifiedJWT(body.require("assertion", .string))
        guard jwt.hasType(type), jwt.keyID != nil else {
            throw MalformedInput("the assertion's header must have a kid, and the typ \(type)")
        }
        claims = jwt.unverifiedClaims
        key = try PublicKey(jwk: claims.require("cnf", .object).require("jwk", .object))
        keyThumbprint = key.thumbprint
        nonce = try claims.require("nonce", .string)
        tag = try claims.hardwareKeyTag()
        hardwareSignature = try claims.require("hardware_signature", .bytes)
    }

    func verify(issuer: String, audiences: [String], server: String, at now: Int64) throws {
        let claimedIssuer = try claims.require("iss", .string)
        let issuedAt = try claims.require("iat", .numericDate)
        let expiresAt = try claims.require("exp", .numericDate)
        try VerificationError.check(
            jwt.claims(signedBy: key) != nil && jwt.keyID?.isSameBytes(as: keyThumbprint) == true, .assertionSignature,
            "the assertion must be signed by its cnf key, whose thumbprint is its kid")
        try VerificationError.check(
            claimedIssuer.isSameBytes(as: issuer), .assertionIssuer, "the assertion's iss must be \(issuer)")
        try VerificationError.check(
            audiences.count == 1 && audiences.containsSameBytes(as: server), .assertionAudience,
            "the assertion's aud must be \(server)")
        try VerificationError.check(
            now < expiresAt && max(issuedAt, claims.optional("nbf", .numericDate) ?? 0) <= now + Self.allowedClockLead,
            .assertionTime, "the assertion has expired, or is from the future")
    }
}
