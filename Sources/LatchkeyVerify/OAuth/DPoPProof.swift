import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// A DPoP proof that has passed the checks of RFC 9449 section 4.3, other than those of its nonce and of replay.
package struct DPoPProof: Sendable {
    /// How far `iat` may be from the clock, either way.
    package static let window: Int64 = 300

    package let keyThumbprint: String
    package let id: String
    package let nonce: String?
    /// Until then, a replay would pass and so must be remembered.
    package let expiresAt: Int64

    /// Nil when the request has no proof. Pass the access token if the request presents one.
    package init?(headers: HTTPHeaders, method: String, url: String, accessToken: String?, at now: Int64) throws {
        let proofs = headers.all("DPoP")
        guard let compact = proofs.first else { return nil }
        guard proofs.count == 1 else { throw MalformedInput("there is more than one DPoP header") }
        let jwt = try UnverifiedJWT(compact)
        guard jwt.hasType("dpop+jwt") else { throw MalformedInput("the proof's typ must be dpop+jwt") }
        let key = try PublicKey(jwk: jwt.header.require("jwk", .object))
        guard let claims = jwt.claims(signedBy: key) else { throw MalformedInput("the proof is not signed by its jwk") }
        guard try claims.require("htm", .string).isSameBytes(as: method) else {
            throw MalformedInput("the proof's htm must be \(method.printable(limit: 20))")
        }
        let target = try Self.withoutQuery(url)
        guard try Self.withoutQuery(claims.require("htu", .string)) == target else {
            throw MalformedInput("the proof's htu must be \(target)")
        }
        let issuedAt = try claims.require("iat", .numericDate)
        guard abs(now - issuedAt) <= Self.window else {
            throw MalformedInput("the proof's iat is more than \(Self.window) seconds from the server's time")
        }
        if let accessToken, try !claims.require("ath", .string).isSameBytes(as: accessToken.bytes.sha256.base64URL) {
            throw MalformedInput("the proof's ath is not the hash of the access token")
        }
        id = try claims.require("jti", .string)
        guard (1...256).contains(id.utf8.count) else {
            throw MalformedInput("the proof's jti must have 1 to 256 bytes")
        }
        keyThumbprint = key.thumbprint
        nonce = try claims.optional("nonce", .string)
        expiresAt = issuedAt + Self.window + 1
    }

    private static func withoutQuery(_ url: String) throws -> String {
        let uri = try URI(url.split(atByte: "?", limit: 1, keepingEmpty: true).first ?? "")
        guard let origin = uri.origin else { throw MalformedInput("the proof's htu must be an http or https URL") }
        return origin + (uri.path.isEmpty ? "/" : uri.path)
    }
}
