import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify

@testable import LatchkeyServer

extension FuzzTarget {
    static let cose = Self("cose") {
        try publicKeys().map { $0.cose(algorithm: .es256).encoded }
    } published: {
        try Published.bytes(["credentialPublicKey"], in: Published.webAuthn)
    } check: { input in
        guard let key = try accepted({ try PublicKey(cose: CBOR(decoding: input)) }) else { return false }
        try checkForms(of: key)
        return true
    }

    static let jwk = Self("jwk") {
        try publicKeys().map { JWKSet([JWKSet.Entry(id: "1", algorithm: nil, key: $0)]).json.json.serialized }
    } published: {
        try Published.values(["keys"], in: ["oauth"]).map { JSON.Object(["keys": $0]).json.serialized }
    } check: { input in
        guard let set = try accepted({ try JWKSet(json: JSON.Object(parsing: input)) }) else { return false }
        try hold(JWKSet(json: set.json).json == set.json, "what is written is read back")
        for entry in set.entries { try checkForms(of: entry.key) }
        return !set.entries.isEmpty
    }

    static let jwt = Self("jwt") {
        [try Cast.shared.jwt(header: plainHeader, claims: plainClaims).bytes]
    } check: { input in
        guard let jwt = try accepted({ try UnverifiedJWT(input.asText) }),
            try jwt.claims(signedBy: Cast.shared.key.publicKey) != nil
        else { return false }
        let signed = plainHeader.base64URL + "." + plainClaims.base64URL + "."
        try hold(input.starts(with: signed.utf8), "only what was signed verifies")
        return true
    }

    /// The parts are a header and claims, which are signed whatever they hold.
    static let jwtClaims = Self("jwt-claims") {
        let (jwk, url) = (try Cast.shared.key.publicKey.jwk, Cast.origin + PhoneRequest.Step.open.rawValue)
        let claims = JSON.Object([
            "iss": Cast.origin, "sub": "ada", "aud": url, "client_id": "app", "jti": "0123456789abcdef", "htm": "POST",
            "htu": url, "iat": Cast.now, "nbf": Cast.now, "exp": Cast.now + 60, "scope": "a b",
        ])
        return ["dpop+jwt", "at+jwt", "phone-request+jwt"].map { (type: String) in
            [UInt8](parts: [JSON.Object(["alg": "ES256", "typ": type, "jwk": jwk]), claims].map(\.json.serialized))
        }
    } check: { input in
        let (cast, url) = (try Cast.shared, Cast.origin + PhoneRequest.Step.open.rawValue)
        let compact = try cast.jwt(header: input.part(0), claims: input.part(1))
        guard let jwt = try accepted({ try UnverifiedJWT(compact) }) else { return false }
        let expiry = try accepted { try jwt.unverifiedClaims.shortLivedExpiry(at: Cast.now) }
        try hold((1...3660).contains((expiry ?? Cast.now + 1) - Cast.now), "another party's JWT is short-lived")
        let proof =
            try accepted {
                try DPoPProof(headers: ["DPoP": compact], method: "POST", url: url, accessToken: nil, at: Cast.now)
            } ?? nil
        if let proof {
            try hold((1...2 * DPoPProof.window + 1).contains(proof.expiresAt - Cast.now), "a proof is fresh")
            try hold(proof.keyThumbprint == cast.key.publicKey.thumbprint, "a proof names the key that signed it")
        }
        let token = try accepted {
            try VerifiedAccessToken(jwt, claims: jwt.unverifiedClaims, issuer: Cast.origin, at: Cast.now)
        }
        try hold(token?.expiresAt ?? .max > Cast.now, "an access token has not expired")
        let call = try accepted { try PhoneRequest(verifying: compact.utf8, step: .open, issuer: Cast.origin) }
        try hold(call == nil || call?.key == cast.key.publicKey, "a phone's request names the key that signed it")
        let readers = [proof != nil, token != nil, call != nil].count { $0 }
        try hold(readers <= 1, "no JWT passes for two kinds")
        return readers == 1
    }

    static let jwe = Self("jwe") {
        [
            try JWEDirect.seal(plainClaims, key: Cast.challenge).json.serialized,
            try PushMessage(type: "notice", id: "1").sealed(with: Cast.challenge).bytes,
        ]
    } check: { input in
        let plaintext = try? JWEDirect.open(JSON.Object(parsing: input), key: Cast.challenge)
        try hold(plaintext ?? plainClaims == plainClaims, "only what was sealed opens")
        let push = try? PushMessage(opening: input.asText, key: Cast.challenge)
        try hold(push == nil || push == PushMessage(type: "notice", id: "1"), "only the push that was sealed opens")
        return plaintext != nil || push != nil
    }

    private static let plainHeader = #"{"alg":"ES256"}"#.bytes
    private static let plainClaims = #"{"sub":"ada"}"#.bytes

    private static func publicKeys() throws -> [PublicKey] {
        try [
            Cast.shared.key.publicKey, PrivateKey(curve: .p384, scalar: Cast.challenge).publicKey,
            PublicKey(.edwards(.ed25519, point: Cast.challenge)),
            PublicKey(.rsa(modulus: [UInt8](repeating: 0xC1, count: 256), exponent: [1, 0, 1])),
        ]
    }

    static func checkForms(of key: PublicKey) throws {
        try hold(PublicKey(cose: key.cose(algorithm: .es256)) == key, "a key is read back from COSE")
        try hold(PublicKey(jwk: key.jwk) == key, "a key is read back from a JWK")
        try hold(PublicKey(spki: key.spki) == key, "a key is read back from DER")
        try OpenSSLReader.compare(key)
    }
}
