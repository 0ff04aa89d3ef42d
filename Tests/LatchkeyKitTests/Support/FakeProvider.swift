import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting
import TestSupport
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A small OpenID provider and API that behaves well until a test tampers with one thing.
final class FakeProvider: HTTPTransport {
    struct Tampering: Sendable {
        var metadata = JSON.Object()
        var claims = JSON.Object()
        var header = JSON.Object()
        var tokenReply = JSON.Object()
        var signer: PrivateKey?
        var callback: @Sendable (String) -> String = { $0 }
        /// Sees each honest reply, and may replace it or lose it.
        var reply: @Sendable (HTTPRequest, HTTPResponse) async throws -> HTTPResponse = { $1 }
    }

    struct State {
        var key: PrivateKey
        var requests: [HTTPRequest] = []
        var authorization: Form = [:]
        var subject = "ada"
        var serial = 0
        var dpopNonce = "first"
        var tampering = Tampering()
    }

    static let registeredRedirect = "com.example.app:/done"
    static let dpop = JSON.Object(["dpop_signing_alg_values_supported": ["ES256"]])

    let issuer: String
    let clock = TestClock()
    let state: Locked<State>

    init(issuer: String = "https://id.example") throws {
        self.issuer = issuer
        state = Locked(State(key: try PrivateKey(generating: .p256)))
    }

    var tampering: Tampering {
        get { state.withLock { $0.tampering } }
        set { state.withLock { $0.tampering = newValue } }
    }

    var authorization: Form { state.withLock { $0.authorization } }

    func requests(_ path: String) -> [HTTPRequest] {
        state.withLock { $0.requests }.filter { $0.path == path }
    }

    /// Gives these replies at a path, in turn, and then the honest ones again.
    func script(_ path: String, _ replies: HTTPResponse?...) {
        let (rest, earlier) = (Locked(replies[...]), tampering.reply)
        tampering.reply = { request, honest in
            guard request.path == path, let next = rest.withLock({ $0.popFirst() }) else {
                return try await earlier(request, honest)
            }
            guard let next else { throw TransportError(.timedOut, "the reply was lost") }
            return next
        }
    }

    func send(_ request: HTTPRequest) async throws -> HTTPResponse {
        var response = try state.withLock { state in
            state.requests.append(request)
            return try demandNonce(of: request, state) ?? answer(request, &state)
        }
        response.headers["Date"] = Self.httpDate(clock.now)
        return try await tampering.reply(request, response)
    }

    private func demandNonce(of request: HTTPRequest, _ state: State) throws -> HTTPResponse? {
        guard let proof = try request.proof(), proof["nonce"]?.string != state.dpopNonce else { return nil }
        var response =
            request.headers["Authorization"] == nil
            ? .error("use_dpop_nonce") : HTTPResponse.challenge("DPoP error=\"use_dpop_nonce\"")
        response.headers["DPoP-Nonce"] = state.dpopNonce
        return response
    }

    private func answer(_ request: HTTPRequest, _ state: inout State) throws -> HTTPResponse {
        switch request.path {
        case "/.well-known/openid-configuration": return .json(metadata.tampered(state.tampering.metadata))
        case "/keys":
            return .json(
                JWKSet([.init(id: state.key.publicKey.thumbprint, algorithm: nil, key: state.key.publicKey)]).json)
        case "/authorize":
            if request.form["request_uri"] == nil { state.authorization = request.form }
            let answer: Form = ["code": "the-code", "state": state.authorization["state"], "iss": issuer]
            let location = answer.appended(to: state.authorization["redirect_uri"] ?? Self.registeredRedirect)
            return HTTPResponse(status: 303, headers: ["Location": state.tampering.callback(location)])
        case "/par":
            state.authorization = request.form
            return .json(JSON.Object(["request_uri": "urn:pushed"]), status: 201)
        case "/challenge":
            guard request.form["auth_session"] == nil else {
                return .json(JSON.Object(["authorization_code": "the-code"]))
            }
            state.authorization = request.form
            let options = RequestOptions(rpID: nil, challenge: [1, 2, 3])
            return .json(
                JSON.Object(["error": "insufficient_authorization", "auth_session": "s", "webauthn_options": options]),
                status: 403)
        case "/device":
            return .json(
                JSON.Object([
                    "device_code": "d", "user_code": "ABCD", "verification_uri": issuer + "/go", "expires_in": 60,
                ]))
        case "/token": return try tokens(for: request, &state)
        case "/userinfo", "/orders", "/revoke": return .json(JSON.Object(["sub": state.subject]))
        default: return HTTPResponse(status: 404)
        }
    }

    private var metadata: JSON.Object {
        JSON.Object([
            "issuer": issuer, "authorization_endpoint": issuer + "/authorize", "token_endpoint": issuer + "/token",
            "jwks_uri": issuer + "/keys", "userinfo_endpoint": issuer + "/userinfo",
            "revocation_endpoint": issuer + "/revoke",
            "device_authorization_endpoint": issuer + "/device",
            "authorization_challenge_endpoint": issuer + "/challenge",
            "end_session_endpoint": issuer + "/logout", "authorization_response_iss_parameter_supported": true,
        ])
    }

    private func tokens(for request: HTTPRequest, _ state: inout State) throws -> HTTPResponse {
        let (form, asked, now) = (request.form, state.authorization, clock.now.unixSeconds)
        if form["code"] != nil {
            guard form["code_verifier"]?.bytes.sha256.base64URL == asked["code_challenge"],
                form["redirect_uri"] == asked["redirect_uri"]
            else { return .error("invalid_grant") }
        }
        state.serial += 1
        let claims = JSON.Object([
            "iss": issuer, "sub": state.subject, "aud": "app", "iat": now, "exp": now + 300, "auth_time": now,
            "nonce": form["code"] == nil ? nil : asked["nonce"],
            "at_hash": "access-\(state.serial)".bytes.sha256.prefix(16).base64URL,
        ])
        let header = JSON.Object(["kid": state.key.publicKey.thumbprint]).tampered(state.tampering.header)
        let idToken = try UnsignedJWT(.es256, header: header, claims: claims.tampered(state.tampering.claims))
            .signed(by: state.tampering.signer ?? state.key)
        let reply = JSON.Object([
            "access_token": "access-\(state.serial)", "refresh_token": "refresh-\(state.serial)", "id_token": idToken,
            "token_type": request.headers["DPoP"] == nil ? "Bearer" : "DPoP", "expires_in": 300,
        ])
        return .json(reply.tampered(state.tampering.tokenReply))
    }

    private static func httpDate(_ date: Date) -> String {
        let parts = Calendar(identifier: .gregorian).dateComponents(in: .gmt, from: date)
        let numbers = [parts.day, parts.year, parts.hour, parts.minute, parts.second].map { $0 ?? 0 }
        precondition(parts.month == 1, "the test clock starts in January")
        return "Fri, \(numbers[0]) Jan \(numbers[1]) \(numbers[2]):\(numbers[3]):\(numbers[4]) GMT"
    }
}
