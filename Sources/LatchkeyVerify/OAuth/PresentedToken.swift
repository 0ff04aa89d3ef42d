import LatchkeyCoding
import LatchkeyCore

/// A token as a request's `Authorization` header presents it.
package struct PresentedToken: Sendable {
    package let value: String
    package let usesDPoP: Bool

    /// Nil when the header is absent or of another scheme.
    package init?(headers: HTTPHeaders) throws(AccessTokenError) {
        let values = headers.all("Authorization")
        guard values.count <= 1 else {
            throw AccessTokenError(.invalidRequest, "there is more than one Authorization header")
        }
        let parts = values.first?.split(atByte: " ") ?? []
        guard let scheme = parts.first?.asciiLowercased, ["bearer", "dpop"].contains(scheme) else { return nil }
        guard parts.count == 2 else {
            throw AccessTokenError(.invalidRequest, "the Authorization header must hold one token")
        }
        value = parts[1]
        usesDPoP = scheme == "dpop"
    }

    /// Checks that a bound token comes with a proof by its key, and returns that proof (RFC 9449 section 7).
    package func proof(
        for token: VerifiedAccessToken, headers: HTTPHeaders, method: String, url: String, at now: Int64
    ) throws(AccessTokenError) -> DPoPProof? {
        guard usesDPoP == (token.keyThumbprint != nil) else {
            let advice =
                usesDPoP ? "is not bound to a key; use the Bearer scheme" : "is bound to a key; use the DPoP scheme"
            throw AccessTokenError(.invalidToken, "the token \(advice)", usesDPoP: !usesDPoP)
        }
        guard let bound = token.keyThumbprint else { return nil }
        let proof: DPoPProof?
        do {
            proof = try DPoPProof(headers: headers, method: method, url: url, accessToken: value, at: now)
        } catch {
            throw AccessTokenError(.invalidProof, "\(error)", usesDPoP: true)
        }
        guard let proof else { throw AccessTokenError(.invalidProof, "the DPoP header is missing", usesDPoP: true) }
        guard proof.keyThumbprint.isSameBytes(as: bound) else {
            throw AccessTokenError(.invalidToken, "the token is bound to another key than the proof's", usesDPoP: true)
        }
        return proof
    }
}
