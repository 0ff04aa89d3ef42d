import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// Sends requests with proofs of a key (RFC 9449), and keeps each server's nonce.
final class DPoPSender: Sendable {
    static let insecureURL = TransportError(.insecure, "credentials are sent only to an https URL, or to this machine")
    private static let maximumNonces = 64

    private let transport: any HTTPTransport
    private let time: ProviderTime
    private let nonces = Locked<[String: String]>([:])

    init(transport: any HTTPTransport, time: ProviderTime) {
        self.transport = transport
        self.time = time
    }

    /// Tries once more when the server demands its nonce (sections 8 and 9). Without a key, it sends no proof.
    func send(
        _ request: HTTPRequest, key: (any SigningKey)?, accessToken: String? = nil,
        decoration: RequestDecoration? = nil
    ) async throws -> HTTPResponse {
        guard let uri = try? URI(request.url), uri.isSecure, let origin = uri.origin else { throw Self.insecureURL }
        func attempt(nonce: String?) async throws -> HTTPResponse {
            var proven = request
            try await decoration?(&proven.headers)
            guard let key else { return try await deliver(proven) }
            proven.headers["DPoP"] = try await proof(
                method: request.method, uri: uri, key: key, accessToken: accessToken, nonce: nonce)
            let response = try await deliver(proven)
            if let nonce = response.headers["DPoP-Nonce"] { remember(nonce, for: origin) }
            return response
        }
        let response = try await attempt(nonce: nil)
        guard key != nil, let nonce = response.headers["DPoP-Nonce"], response.errorName == "use_dpop_nonce"
        else { return response }
        return try await attempt(nonce: nonce)
    }

    /// The process may have been suspended since it read what it sends. A refresh token that an extension has spent
    /// meanwhile would look stolen, and end the sign-in.
    private func deliver(_ request: HTTPRequest) async throws -> HTTPResponse {
        try await LeasedStore.confirmHeldLocks()
        return try await transport.send(request)
    }

    /// Without a `nonce`, it has the last one that the origin gave.
    func proof(method: String, uri: URI, key: any SigningKey, accessToken: String?, nonce: String? = nil) async throws
        -> String
    {
        let origin = uri.origin ?? ""
        let nonce = nonce ?? nonces.withLock { $0[origin] }
        return try await key.jwt(
            header: JSON.Object(["typ": "dpop+jwt", "jwk": key.publicKey.jwk]),
            claims: JSON.Object([
                "jti": Random.token(byteCount: 16), "htm": method, "htu": origin + (uri.path.isEmpty ? "/" : uri.path),
                "iat": time.ofProof, "nonce": nonce, "ath": accessToken?.bytes.sha256.base64URL,
            ]))
    }

    func remember(_ nonce: String, for origin: String) {
        nonces.withLock { nonces in
            if nonces.count >= Self.maximumNonces { nonces = [:] }
            nonces[origin] = nonce
        }
    }
}
