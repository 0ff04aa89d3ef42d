/// Google's `decodeIntegrityToken`, called as a service account. Make one and keep it: it caches its access token.
public final class PlayIntegrityService: Sendable {
    /// Where Google decodes tokens.
    public static let googleEndpoint = "https://playintegrity.googleapis.com"

    private static let scope = "https://www.googleapis.com/auth/playintegrity"

    private let email: String
    private let key: PrivateKey
    private let keyID: String?
    private let tokenURL: String
    private let endpoint: String
    private let transport: any HTTPTransport
    private let clock: any WallClock
    private let access = Locked<(token: String, life: Range<Date>)?>(nil)
    private let locks = TaskLocks()

    /// Takes the account's JSON key file. Throws `MalformedInput`.
    public init(
        serviceAccount: JSON, transport: any HTTPTransport, endpoint: String = googleEndpoint,
        clock: any WallClock = SystemClock()
    ) throws {
        let account = try serviceAccount.requireObject("the service account's key")
        email = try account.require("client_email", .string)
        keyID = try account.optional("private_key_id", .string)
        let blocks = try PEM.decode(account.require("private_key", .string), label: "PRIVATE KEY")
        key = try PrivateKey(pkcs8: blocks.first ?? [])
        guard JWSAlgorithm.rs256.suits(key.publicKey) else {
            throw MalformedInput("\"private_key\" must be an RSA key")
        }
        tokenURL = try account.optional("token_uri", .string) ?? "https://oauth2.googleapis.com/token"
        guard try URI(tokenURL).isSecure, try URI(endpoint).isSecure else {
            throw MalformedInput("the Play Integrity endpoint and \"token_uri\" must be https")
        }
        self.endpoint = endpoint.hasSuffix("/") ? String(endpoint.dropLast()) : endpoint
        self.transport = transport
        self.clock = clock
    }

    func decode(_ token: String, packageName: String) async throws -> JSON.Object {
        do {
            var request = HTTPRequest.post(
                "\(endpoint)/v1/\(Form.escape(packageName)):decodeIntegrityToken",
                json: JSON.Object(["integrityToken": token]))
            request.headers["Authorization"] = "Bearer " + (try await locks.withLock("access", accessToken))
            let response = try await transport.send(request)
            if response.status == 401 { access.withLock { $0 = nil } }
            try check(response.status != 400, .badSignature, "Google says that the Play Integrity token is not valid")
            return try Self.body(of: response, from: "decodeIntegrityToken").require("tokenPayloadExternal", .object)
        } catch  where !(error is VerificationError || error is CancellationError) {
            throw VerificationError(.unavailable, "Google could not decode the Play Integrity token: \(error)")
        }
    }

    /// RFC 7523, section 2.1.
    @Sendable private func accessToken() async throws -> String {
        let now = clock.now
        if let cached = access.withLock({ $0 }), cached.life.contains(now) { return cached.token }
        let claims = JSON.Object([
            "iss": email, "scope": Self.scope, "aud": tokenURL, "iat": now.unixSeconds, "exp": now.unixSeconds + 600,
        ])
        let assertion = try UnsignedJWT(.rs256, header: JSON.Object(["typ": "JWT", "kid": keyID]), claims: claims)
            .signed(by: key)
        let form: Form = ["grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion]
        let reply = try Self.body(of: await transport.send(.post(tokenURL, form: form)), from: "the token endpoint")
        let token = try reply.require("access_token", .string)
        let seconds = try min(max(reply.optional("expires_in", .integer) ?? 0, 60), 3600) - 60
        access.withLock { $0 = (token, now..<now + Double(seconds)) }
        return token
    }

    private static func body(of response: HTTPResponse, from name: String) throws -> JSON.Object {
        guard response.status == 200 else { throw MalformedInput("\(name) answered with status \(response.status)") }
        return try JSON.Object(parsing: response.body)
    }
}
