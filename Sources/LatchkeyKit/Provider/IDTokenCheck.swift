import LatchkeyCoding
import LatchkeyCrypto

/// The checks of OpenID Connect Core 3.1.3.7, whose step numbers the comments give.
struct IDTokenCheck {
    private static let leeway: Int64 = 60

    let provider: Provider
    var nonce: String?
    /// In the provider's time. Set when `max_age` was asked for.
    var earliestAuthentication: Int64?

    /// The verified claims, or nil when the reply has no ID token.
    func claims(in reply: TokenReply) async throws -> JSON.Object? {
        guard let compact = reply.idToken else { return nil }
        let jwt = try reading { try UnverifiedJWT(compact) }
        let signed = try await provider.discovery.keys().claims(of: jwt)
        return try reading {
            // 6 and 7. The signature is checked although the token came straight from the provider.
            guard let claims = signed else { throw MalformedInput("no key of the provider signed it") }
            try demand(!jwt.hasType("at+jwt") && !jwt.hasType("logout+jwt"), "it is another kind of token")
            try checkParties(claims)
            try checkTimes(claims)
            // 11
            if let nonce { try demand(nonce.isSameBytes(as: claims.require("nonce", .string)), "its nonce is wrong") }
            // 3.1.3.8. No hash is settled for EdDSA.
            if let claimed = try claims.optional("at_hash", .bytes), let hash = jwt.algorithm.scheme.hash {
                let half = hash.digest(reply.accessToken.bytes).prefix(hash.byteCount / 2)
                try demand(half.elementsEqual(claimed), "it belongs to another access token")
            }
            return claims
        }
    }

    /// 2 to 5
    private func checkParties(_ claims: JSON.Object) throws {
        try demand(claims.require("iss", .string).isSameBytes(as: provider.issuer.text), "it has another issuer")
        try demand(!claims.require("sub", .string).isEmpty, "it names no user")
        let audience = try claims.require("aud", .oneOrMoreStrings)
        let holder = try claims.optional("azp", .string) ?? (audience.count == 1 ? audience[0] : "")
        try demand(
            audience.containsSameBytes(as: provider.clientID) && holder.isSameBytes(as: provider.clientID),
            "it is meant for another client")
    }

    /// 9, 10 and 13
    private func checkTimes(_ claims: JSON.Object) throws {
        let now = provider.time.now
        try demand(claims.require("exp", .numericDate) > now - Self.leeway, "it has expired")
        let start = try max(claims.require("iat", .numericDate), claims.optional("nbf", .numericDate) ?? 0)
        try demand(start <= now + Self.leeway, "it is not valid yet")
        guard let earliestAuthentication else { return }
        try demand(
            claims.require("auth_time", .numericDate) >= earliestAuthentication - Self.leeway,
            "the sign-in is older than was asked for")
    }

    private func demand(_ condition: Bool, _ failure: String) throws {
        guard condition else { throw MalformedInput(failure) }
    }

    private func reading<Value>(_ read: () throws -> Value) throws -> Value {
        try LatchkeyError.reading("the ID token", as: .invalidIDToken, read)
    }
}
