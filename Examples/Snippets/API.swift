import LatchkeyHTTPClient
import LatchkeyVerify

/// The code of docs/guides/api.md.
struct OrdersAPI {
    let verifier = AccessTokenVerifier(
        issuer: "https://id.example.com", audience: "https://api.example.com", transport: SystemTransport())
    let orders: (_ userID: String) -> Data

    func respond(to request: HTTPRequest) async -> HTTPResponse {
        do {
            let token = try await verifier.verify(request, scopes: ["orders"])
            return HTTPResponse(status: 200, body: orders(token.subject))
        } catch {
            return HTTPResponse(status: error.status, headers: error.headers)
        }
    }

    func authorizePayment(_ request: HTTPRequest) async throws -> VerifiedAccessToken {
        try await verifier.verify(request, scopes: ["orders"], acrValues: ["phr", "phrh"], maximumAge: .seconds(600))
    }
}
