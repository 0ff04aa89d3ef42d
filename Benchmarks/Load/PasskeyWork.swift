import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// A user chosen at random signs in with their passkey.
struct PasskeyWork: Work {
    var signIn: NativeSignIn
    private let key: PrivateKey
    private let userCount: Int64

    init(job: JSON.Object, index: Int) async throws {
        signIn = try await NativeSignIn(job: job)
        key = try Population.key()
        userCount = try job.require("users", .integer)
    }

    func perform() async throws {
        try await signIn(as: .random(in: 0..<userCount))
    }

    @discardableResult
    func signIn(as number: Int64, scope: String = "openid offline_access") async throws -> JSON.Object {
        try await signIn.run(method: "webauthn", userID: Population.userID(number), scope: scope) { reply in
            let options = try RequestOptions(json: reply.require("webauthn_options", .object).json)
            return try Population.assertion(of: number, for: options, origin: signIn.issuer, key: key).jsonText
        }
    }
}

/// One grant's refresh token is rotated again and again. It speaks plain OAuth, so it drives the peer too.
struct RefreshWork: Work {
    private let connection = Connection()
    private let endpoint: String
    private let clientID: String
    private let keys: JWKSet
    private var token: String

    init(job: JSON.Object, index: Int) async throws {
        endpoint = try job.require("token_endpoint", .string)
        clientID = try job.require("client_id", .string)
        keys = try await JWKSet(json: connection.send(HTTPRequest(url: job.require("jwks_uri", .string))))
        if let given = try job.optional("tokens", .list(of: .string)) {
            token = given[index]
        } else {
            token = try await PasskeyWork(job: job, index: index).signIn(as: Int64(index)).require(
                "refresh_token", .string)
        }
    }

    mutating func perform() async throws {
        // Without `openid` Latchkey sends no ID token, and the peer never does.
        let form: Form = [
            "grant_type": "refresh_token", "client_id": clientID, "refresh_token": token,
            "scope": clientID == Population.clientID ? "offline_access" : nil,
        ]
        let reply = try await connection.send(.post(endpoint, form: form))
        let successor = try reply.require("refresh_token", .string)
        try check(successor != token && reply["id_token"] == nil, "the reply has other tokens than expected")
        try check(
            UnverifiedJWT(reply.require("access_token", .string)).claims(signedByOneOf: keys) != nil,
            "a token's signature is bad")
        token = successor
    }
}
