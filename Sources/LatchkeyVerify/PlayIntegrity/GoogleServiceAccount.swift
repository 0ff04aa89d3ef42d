import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// Calls Google's APIs as a service account. Make one and keep it: it caches its access token.
package final class GoogleServiceAccount: Sendable {
    private let email: String
    private let key: PrivateKey
    private let keyID: String?
    private let tokenURL: String
    private let scope: String
    private let access = Locked<(token: String, life: Range<Int64>)?>(nil)
    private let locks = TaskLocks()

    /// Takes the account's JSON key file.
    package init(_ account: JSON.Object, scope: String) throws {
        email = try account.require("client_email", .string)
        keyID = try account.optional("private_key_id", .string)
        let blocks = try PEM.decode(account.require("private_key", .string), label: "PRIVATE KEY")
        key = try PrivateKey(pkcs8: blocks.first ?? [])
        guard JWSAlgorithm.rs256.suits(key.publicKey) else {
            throw MalformedInput("\"private_key\" must be an RSA key")
        }
        tokenURL = try account.optional("token_uri", .string) ?? "https://oauth2.googleapis.com/token"
        guard try URI(tokenURL).isSecure else { throw MalformedInput("\"token_uri\" must be https") }
        self.scope = scope
    }

    /// After a reply of 401, the next request gets a new token.
    package func send(_ request: HTTPRequest, by transport: any HTTPTransport, at now: Int64) async throws
        -> HTTPResponse
    {
        var request = request
        let token = try await locks.withLock("access") { [self] in try await accessToken(by: transport, at: now) }
        request.headers["Authorization"] = "Bearer " + token
        let response = try await transport.send(request)
        if response.status == 401 { access.withLock { $0 = nil } }
        return response
    }

    /// RFC 7523, section 2.1.
    private func accessToken(by transport: any HTTPTransport, at now: Int64) async throws -> String {
        if let cached = access.withLock({ $0 }), cached.life.contains(now) { return cached.token }
        let claims = JSON.Object(["iss": email, "scope": scope, "aud": tokenURL, "iat": now, "exp": now + 600])
        let assertion = try UnsignedJWT(.rs256, header: JSON.Object(["typ": "JWT", "kid": keyID]), claims: claims)
            .signed(by: key)
        let form: Form = ["grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion]
        let response = try await transport.send(.post(tokenURL, form: form))
        guard response.status == 200 else {
            throw MalformedInput("the token endpoint answered with status \(response.status)")
        }
        let reply = try JSON.Object(parsing: response.body)
        let token = try reply.require("access_token", .string)
        let seconds = try min(max(reply.optional("expires_in", .integer) ?? 0, 60), 3600) - 60
        // A caller that read the clock before this one, and then waited its turn, may use the token too.
        access.withLock { $0 = (token, now - 60..<now + seconds) }
        return token
    }
}
