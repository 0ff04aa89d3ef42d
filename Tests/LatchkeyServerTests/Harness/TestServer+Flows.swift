import LatchkeyIdentity
import LatchkeyTesting
import Testing

/// A user who has a passkey.
struct Person: Sendable {
    let id: String
    let username: String
    let passkey: SoftwarePasskey
    let credentialID: String
}

/// RFC 7636 appendix B.
enum TestPKCE {
    static let verifier = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
    static let challenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
}

// The steps that tests take on their way to what they are about.
extension TestServer {
    static let request: Form = [
        "response_type": "code", "client_id": "app", "scope": "openid profile offline_access",
        "code_challenge": TestPKCE.challenge, "code_challenge_method": "S256",
    ]

    func addUser(_ username: String = "ada", _ more: KeyValuePairs<String, (any JSONRepresentable)?> = [:]) async throws
        -> String
    {
        try await admin("POST", "/users", JSON.Object(["username": username]).merging(JSON.Object(more))).string("id")
    }

    func invite(_ userID: String) async throws -> String {
        try await admin("POST", "/users/\(userID)/invitations").string("token")
    }

    func enrol(
        _ username: String = "ada", _ more: KeyValuePairs<String, (any JSONRepresentable)?> = [:],
        passkey: SoftwarePasskey = SoftwarePasskey()
    ) async throws -> Person {
        let id = try await addUser(username, more)
        let credentialID = try await register(passkey, bearer: invite(id)).string("id")
        return Person(id: id, username: username, passkey: passkey, credentialID: credentialID)
    }

    /// The body for `/webauthn/register`.
    func registration(_ passkey: SoftwarePasskey, bearer: String?, headers: HTTPHeaders = [:]) async throws
        -> JSON.Object
    {
        let begun = await call("POST", "/webauthn/register/options", JSON.Object(), bearer: bearer, headers: headers)
        let state = try begun.string("state")
        let credential = try await passkey.createCredential(
            CreationOptions(json: begun["publicKey"] ?? .null), origin: issuer)
        return JSON.Object(["state": state, "credential": credential])
    }

    func register(_ passkey: SoftwarePasskey = SoftwarePasskey(), bearer: String?, headers: HTTPHeaders = [:])
        async throws -> HTTPResponse
    {
        let body = try await registration(passkey, bearer: bearer, headers: headers)
        return await call("POST", "/webauthn/register", body, bearer: bearer, headers: headers)
    }

    /// The form for the challenge endpoint's second step.
    func challengeAnswer(
        _ person: Person, _ changes: KeyValuePairs<String, String?> = [:], key: ProofKey? = nil,
        spoil: (inout AuthenticationResponse) -> Void = { _ in }
    ) async throws -> Form {
        let begun = try await post(
            "/authorize-challenge", Self.request.with(["method": "webauthn"]).with(changes), key: key)
        let session = try begun.string("auth_session")
        var assertion = try await person.passkey.getAssertion(
            RequestOptions(json: begun["webauthn_options"] ?? .null), origin: issuer)
        spoil(&assertion)
        return ["auth_session": session, "webauthn_response": assertion.jsonText]
    }

    func code(_ person: Person, _ changes: KeyValuePairs<String, String?> = [:], key: ProofKey? = nil) async throws
        -> String
    {
        try await post("/authorize-challenge", challengeAnswer(person, changes, key: key), key: key).string(
            "authorization_code")
    }

    func redeem(_ code: String, _ changes: KeyValuePairs<String, String?> = [:], key: ProofKey? = nil) async throws
        -> HTTPResponse
    {
        let form: Form = [
            "grant_type": "authorization_code", "client_id": "app", "code": code, "code_verifier": TestPKCE.verifier,
        ]
        return try await post("/token", form.with(changes), key: key)
    }

    /// Native sign-in, to the token endpoint's reply.
    func signIn(_ person: Person, _ changes: KeyValuePairs<String, String?> = [:], key: ProofKey? = nil) async throws
        -> HTTPResponse
    {
        try await redeem(
            code(person, changes, key: key), ["client_id": Self.request.with(changes)["client_id"]], key: key)
    }

    func refresh(_ token: String, _ changes: KeyValuePairs<String, String?> = [:], key: ProofKey? = nil) async throws
        -> HTTPResponse
    {
        try await post(
            "/token",
            (["grant_type": "refresh_token", "client_id": "app", "refresh_token": token] as Form).with(changes),
            key: key)
    }

    func userInfo(_ tokens: HTTPResponse) async throws -> HTTPResponse {
        await call("GET", "/userinfo", bearer: try tokens.string("access_token"))
    }

    func post(_ path: String, _ form: Form, key: ProofKey?) async throws -> HTTPResponse {
        await post(path, form, headers: try await key?.headers("POST", path, server: self) ?? [:])
    }
}

/// A DPoP key.
struct ProofKey: Sendable {
    let key: PrivateKey

    init() throws {
        key = try PrivateKey(generating: .p256)
    }

    var thumbprint: String { key.publicKey.thumbprint }

    /// A fresh proof, and the access token if there is one. `claims` and `header` replace members; nil removes one.
    func headers(
        _ method: String, _ path: String, server: TestServer, accessToken: String? = nil,
        claims changes: [String: JSON?] = [:], header headerChanges: [String: JSON?] = [:]
    ) async throws -> HTTPHeaders {
        let nonce = await server.get("/healthz", headers: ["DPoP": "any"]).headers["DPoP-Nonce"]
        var claims = JSON.Object([
            "jti": Random.token(), "htm": method, "htu": path.hasPrefix("/") ? server.issuer + path : path,
            "iat": server.now, "nonce": nonce,
            "ath": accessToken?.bytes.sha256.base64URL,
        ])
        var header = JSON.Object(["typ": "dpop+jwt", "jwk": key.publicKey.jwk])
        for (name, value) in changes { claims[name] = value }
        for (name, value) in headerChanges { header[name] = value }
        var headers: HTTPHeaders = ["DPoP": try UnsignedJWT(.es256, header: header, claims: claims).signed(by: key)]
        headers["Authorization"] = accessToken.map { "DPoP " + $0 }
        return headers
    }
}

extension Credential {
    /// A UAF key that could never sign, for a test that only needs one to be stored.
    static func uafKey(of userID: String) throws -> Credential {
        let details = UAFKeyDetails(
            name: UAFKeyName(aaid: try #require(AAID("ABCD#0001")), keyID: [1]),
            binding: SenderBinding(clientID: "app"),
            model: "Phone", algorithm: 1, attestationType: 1, authenticatorVersion: 1)
        return Credential(
            id: details.name.credentialID, userID: userID, name: "Phone", publicKey: [1], details: .uaf(details),
            createdAt: 0)
    }
}
