import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// Sends requests with proofs of a key (RFC 9449), and keeps each server's nonce.
final class DPoPSender: Sendable {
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
        guard let uri = try? URI(request.url), uri.isSecure, let origin = uri.origin else {
            throw TransportError(.insecure, "credentials are sent only to an https URL, or to this machine")
        }
        func attempt(nonce: String?) async throws -> HTTPResponse {
            var proven = request
            try await decoration?(&proven.headers)
            guard let key else { return try await transport.send(proven) }
            proven.headers["DPoP"] = try await key.jwt(
                header: JSON.Object(["typ": "dpop+jwt", "jwk": key.publicKey.jwk]),
                claims: JSON.Object([
                    "jti": Random.token(byteCount: 16), "htm": request.method,
                    "htu": origin + (uri.path.isEmpty ? "/" : uri.path), "iat": time.now, "nonce": nonce,
                    "ath": accessToken?.bytes.sha256.base64URL,
                ]))
            let response = try await transport.send(proven)
            if let nonce = response.headers["DPoP-Nonce"] { remember(nonce, for: origin) }
            return response
        }
        let response = try await attempt(nonce: nonces.withLock { $0[origin] })
        guard key != nil, let nonce = response.headers["DPoP-Nonce"], response.errorName == "use_dpop_nonce"
        else { return response }
        return try await attempt(nonce: nonce)
    }

    private func remember(_ nonce: String, for origin: String) {
        nonces.withLock { nonces in
            if nonces.count >= Self.maximumNonces { nonces = [:] }
            nonces[origin] = nonce
        }
    }
}
