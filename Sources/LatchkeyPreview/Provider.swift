import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyKit

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Just enough of an OpenID provider for the SDK to make a real `Account`. It is that SDK's browser and transport.
@MainActor
final class Provider: HTTPTransport, Browser {
    /// RFC 2606 keeps this name from ever resolving.
    nonisolated static let issuer = "https://latchkey.invalid"
    private static let clientID = "preview"
    private static let tokenLifetime: Int64 = 300

    /// An `Account` may outlive its client, and is then signed out.
    weak var owner: InMemoryClient?
    private let key: PrivateKey
    /// Both tokens of a sign-in are its number, and only the present one is good.
    private var serial = 0

    init(for owner: InMemoryClient) throws {
        self.owner = owner
        key = try PrivateKey(generating: .p256)
    }

    /// The same one until `endSignIn`.
    func account() async throws -> Account {
        let running =
            owner?.accountTask ?? Task { try await makeClient().signIn(scopes: Self.scopes, using: .browser(self)) }
        owner?.accountTask = running
        return try await running.value
    }

    func endSignIn() {
        owner?.accountTask = nil
        serial += 1
    }

    /// Sends the browser straight back, with the request's nonce for a code.
    func open(_ url: URL, redirect: URL) async throws -> URL? {
        let request = try Form(parsing: (url.query ?? "").utf8)
        let answer: Form = ["code": request["nonce"], "state": request["state"]]
        return URL(string: answer.appended(to: redirect.absoluteString))
    }

    func send(_ request: HTTPRequest) async throws -> HTTPResponse {
        guard let owner else { return Self.error("invalid_grant") }
        switch request.url {
        case Self.issuer + "/.well-known/openid-configuration": return .json(Self.metadata)
        case Self.issuer + "/keys": return .json(JWKSet([.init(id: "key", algorithm: nil, key: key.publicKey)]).json)
        case Self.issuer + "/token": return try tokens(for: Form(parsing: request.body), owner: owner)
        case Self.issuer + "/revoke": return try revoke(Form(parsing: request.body), owner: owner)
        default:
            try owner.requireNetwork()
            guard request.headers["Authorization"] == "Bearer \(serial)" else { return Self.challenge("invalid_token") }
            return try await owner.answerAccountRequest(request)
        }
    }

    private func tokens(for grant: Form, owner: InMemoryClient) throws -> HTTPResponse {
        var reply = JSON.Object([
            "access_token": "\(serial)", "refresh_token": "\(serial)", "token_type": "Bearer",
            "expires_in": Self.tokenLifetime,
        ])
        guard let nonce = grant["code"] else {
            try owner.requireNetwork()
            return grant["refresh_token"] == "\(serial)" ? .json(reply) : Self.error("invalid_grant")
        }
        let now = owner.clock.now.unixSeconds
        let claims = JSON.Object([
            "iss": Self.issuer, "aud": Self.clientID, "sub": owner.username, "preferred_username": owner.username,
            "iat": now, "auth_time": now, "exp": now + Self.tokenLifetime, "nonce": nonce,
        ])
        let token = UnsignedJWT(.es256, header: JSON.Object(["kid": "key"]), claims: claims)
        reply["id_token"] = try .string(token.signed(by: key))
        return .json(reply)
    }

    /// The SDK has forgotten the tokens by now, so the user is signed out even when offline.
    private func revoke(_ form: Form, owner: InMemoryClient) throws -> HTTPResponse {
        if form["token"] == "\(serial)" { owner.situation = .signedOut }
        try owner.requireNetwork()
        return HTTPResponse(status: 200)
    }

    private func makeClient() throws -> LatchkeyClient {
        guard let issuer = URL(string: Self.issuer), let owner else {
            throw LatchkeyError(.signedOut, "the in-memory client is gone")
        }
        var options = LatchkeyClient.Options()
        options.transport = self
        options.clock = owner.clock
        return try LatchkeyClient(
            issuer: issuer, clientID: Self.clientID, redirect: URL(string: "invalid.latchkey:/done"),
            store: MemoryStateStore(), options: options)
    }
}

extension Provider {
    private static let scopes: [Scope] = [.openID, .profile, .offlineAccess, .account]

    private static let metadata = JSON.Object([
        "issuer": issuer, "authorization_endpoint": issuer + "/authorize", "token_endpoint": issuer + "/token",
        "jwks_uri": issuer + "/keys", "revocation_endpoint": issuer + "/revoke",
    ])

    static func error(_ name: String, status: Int = 400) -> HTTPResponse {
        .json(JSON.Object(["error": name]), status: status)
    }

    static func challenge(_ name: String) -> HTTPResponse {
        HTTPResponse(status: 401, headers: ["WWW-Authenticate": "Bearer error=\"\(name)\""])
    }
}
