/// An ID token of ours that a client has sent back. It may have expired, and proves nothing about who sends it.
struct IDTokenHint: Sendable {
    let userID: String
    let clientID: String
    let signedInAt: Int64

    init(_ text: String, for expectedClientID: String?, services: Services) throws {
        guard let jwt = try? UnverifiedJWT(text), jwt.hasType("jwt"),
            let claims = jwt.claims(signedByOneOf: services.signingKeys.everUsed),
            claims["iss"]?.string == services.issuer
        else { throw MalformedInput("id_token_hint is not an ID token from this server") }
        userID = try claims.require("sub", .string)
        clientID = try claims.require("aud", .string)
        signedInAt = try claims.require("auth_time", .numericDate)
        guard clientID.isSameBytes(as: expectedClientID ?? clientID) else {
            throw MalformedInput("id_token_hint was issued to another client")
        }
    }
}
