/// A WebAuthn challenge, and whom it was meant for, if anyone.
struct PasskeyChallenge: Sealable {
    static let purpose = "passkey challenge"
    static let lifetime: Int64 = 600

    var challenge = Random.bytes(32)
    /// Known from a sign-in or an ID token.
    var userID: String?
    /// Only claimed, by a hint.
    var usernameKey: String?

    var json: JSON { object.json }
    var object: JSON.Object { JSON.Object(["challenge": challenge.base64URL, "sub": userID, "hint": usernameKey]) }
}

extension PasskeyChallenge {
    init(json: JSON.Object) throws {
        try self.init(
            challenge: json.require("challenge", .bytes), userID: json.optional("sub", .string),
            usernameKey: json.optional("hint", .string))
    }
}

/// Passkeys at the challenge endpoint.
struct PasskeyChallengeMethod: Flow, ChallengeMethod {
    let services: Services

    func begin(for asked: AuthorizationRequest, caller: Caller, request: Request) async throws -> (
        members: JSON.Object, state: JSON.Object
    ) {
        let challenge = PasskeyChallenge(userID: asked.hintedUserID, usernameKey: asked.loginHint.map(Username.key))
        return (
            JSON.Object(["webauthn_options": try await PasskeySignIn(services).options(for: challenge)]),
            challenge.object
        )
    }

    func finish(_ form: Form, session: Unsealed<ChallengeSession>, caller: Caller, request: Request) async throws
        -> VerifiedSignIn
    {
        try await PasskeySignIn(services).verify(
            AuthenticationResponse(json: JSON(parsing: form.require("webauthn_response").utf8)),
            for: PasskeyChallenge(json: session.value.state),
            unspent: Proof(singleUse: session.singleUse, ifReplayed: ChallengeSession.invalid), client: caller.client,
            request: request)
    }
}
