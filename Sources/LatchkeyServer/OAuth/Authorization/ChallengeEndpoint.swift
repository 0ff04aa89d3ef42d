/// A way to prove who you are at the challenge endpoint.
protocol ChallengeMethod: Sendable {
    /// Returns what the app needs, as members of the reply, and what to remember until it answers.
    func begin(for asked: AuthorizationRequest, caller: Caller, request: Request) async throws -> (
        members: JSON.Object, state: JSON.Object
    )

    /// Checks the app's answer in `form`. It refuses a spent `session` before it blames the credential for a replay.
    func finish(_ form: Form, session: Unsealed<ChallengeSession>, caller: Caller, request: Request) async throws
        -> VerifiedSignIn
}

/// What an `auth_session` stands for.
struct ChallengeSession: Sealable {
    static let purpose = "auth session"
    static let lifetime: Int64 = 300
    static let invalid = Refusal(400, "invalid_session", "the auth_session is unknown, expired or used; start again")

    let request: AuthorizationRequest
    let method: String
    let state: JSON.Object

    var json: JSON { JSON.Object(["request": request, "method": method, "state": state]).json }
}

extension ChallengeSession {
    init(json: JSON.Object) throws {
        try self.init(
            request: AuthorizationRequest(json: json.require("request", .object)),
            method: json.require("method", .string),
            state: json.require("state", .object))
    }
}

/// Sign-in without a browser, for the operator's own apps (OAuth 2.0 for First-Party Applications).
struct ChallengeEndpoint: Flow {
    let services: Services

    var routes: [Route] { [Route("POST", Endpoint.challenge, handle)] }

    private func method(named name: String) throws -> any ChallengeMethod {
        switch name {
        case "webauthn": return PasskeyChallengeMethod(services)
        case "uaf": return UAFChallengeMethod(services)
        default: throw Refusal.invalidRequest("method must be webauthn or uaf")
        }
    }

    private func handle(_ request: Request) async throws -> HTTPResponse {
        let form = try request.form()
        let session = try form["auth_session"].map { text in
            guard let session = services.sealer.open(ChallengeSession.self, from: text, at: request.now) else {
                throw ChallengeSession.invalid
            }
            return session
        }
        let caller = try await ClientAuthentication(services).callerSeekingTokens(
            request, form: form, knownID: session?.value.request.clientID)
        guard caller.client.isFirstParty else {
            throw Refusal(400, "unauthorized_client", "only a first-party client may sign in without the browser")
        }
        guard let session else { return try await begin(request, form: form, caller: caller).response }
        return try await finish(request, form: form, session: session, caller: caller)
    }

    /// The protocol words "not yet" as an error.
    private func begin(_ request: Request, form: Form, caller: Caller) async throws -> Refusal {
        let redirect =
            form["redirect_uri"] == nil
            ? nil : try await Redirect.registered(in: form, for: caller.client, request: request, services: services)
        let asked = try AuthorizationRequest(
            form: form, client: caller.client, redirect: redirect, caller: caller, services: services)
        try await spendProofsAlone(of: caller, at: request.now)
        guard !asked.prompts.contains("none") else {
            throw Refusal(400, "login_required", "this endpoint always asks the user")
        }
        guard let name = form["method"], caller.client.allowsNativeSignIn, !asked.prompts.contains("consent") else {
            var reply = Refusal(
                400, "redirect_to_web", "go on in the browser" + (form["method"] == nil ? ", or name a method" : ""))
            if redirect != nil, asked.codeChallenge != nil {
                reply.members = try PushedRequest(request: asked).reference(sealer: services.sealer, at: request.now)
            }
            return reply
        }
        let (members, state) = try await method(named: name).begin(for: asked, caller: caller, request: request)
        var reply = Refusal(403, "insufficient_authorization", "answer the challenge")
        reply.members = members
        let session = ChallengeSession(request: asked, method: name, state: state)
        return reply.adding(["auth_session": try services.sealer.seal(session, at: request.now)])
    }

    private func finish(_ request: Request, form: Form, session: Unsealed<ChallengeSession>, caller: Caller)
        async throws -> HTTPResponse
    {
        let asked = session.value.request
        guard caller.holds(key: asked.keyThumbprint) else {
            throw Refusal(400, "invalid_dpop_proof", "the auth_session is bound to a key; send a proof by that key")
        }
        guard caller.isInstance(asked.instanceID) else { throw ChallengeSession.invalid }
        let signIn = try await method(named: session.value.method).finish(
            form, session: session, caller: caller, request: request)
        guard var authentication = asked.satisfied(by: signIn.authentication) else {
            throw AuthorizationRequest.unmetStrength
        }
        authentication.deviceID = authentication.deviceID ?? caller.instance?.deviceID
        try await database.write { transaction in
            try transaction.spend(session.singleUse, orThrow: ChallengeSession.invalid)
            try caller.spendProofs(in: transaction)
            try signIn.commit(transaction)
        }
        let code = AuthorizationCode(for: asked, redirectURI: nil, authentication: authentication)
        return .json(JSON.Object(["authorization_code": try services.sealer.seal(code, at: request.now)]))
    }
}
