/// The sign-in page, and the two calls that its script makes.
struct BrowserSignIn: Flow {
    static let path = "/signin"

    private static let expired = Refusal(
        400, "expired_state", "the challenge has expired or been used; ask for another")

    let services: Services

    var routes: [Route] {
        [
            Route("GET", "/", for: .person) { _ in .redirect(to: AccountAPI.pagePath) },
            Route("GET", Self.path, for: .person, show),
            Route("POST", Self.path + "/options", options),
            Route("POST", Self.path, finish),
        ]
    }

    /// `again` is a user who is signed in, and must confirm that it is still them.
    func page(next: String, clientName: String? = nil, hint: String? = nil, again user: User? = nil) -> HTTPResponse {
        let phone = Templates.phone.filled(with: ["pushes": .flag(settings.phone.signInPushLimit > 0)])
        return Pages(services).page(
            "Sign in", Templates.signIn,
            [
                "next": "\(next)", "client": "\(clientName ?? "")", "hint": "\(hint ?? "")",
                "again": "\(user?.username ?? "")", "phone": settings.offersPhoneSignIn ? phone : "",
                "needs_name": .flag(settings.webAuthn.listsCredentialsForHint), "signup": .flag(settings.allowsSignUp),
            ], script: "signin.js")
    }

    private func show(_ request: Request) async throws -> HTTPResponse {
        // Put after the issuer, a path cannot lead to another site.
        let path = try request.query()["next"] ?? AccountAPI.pagePath
        guard path.hasPrefix("/"), let next = try? URI(services.issuer + path) else {
            throw MalformedInput("next must be a path on this server")
        }
        return page(next: next.text)
    }

    private func options(_ request: Request) async throws -> HTTPResponse {
        try BrowserSessions(services).checkOrigin(of: request)
        let body = try request.json()
        let signedIn =
            try body.optional("again", .bool) == true ? await BrowserSessions(services).current(request) : nil
        let name = try body.optional("username", .string).flatMap {
            $0.trimmed.isEmpty || $0.utf8.count > 512 ? nil : $0
        }
        let challenge = PasskeyChallenge(userID: signedIn?.user.id, usernameKey: name.map(Username.key))
        return .json(
            JSON.Object([
                "state": try services.sealer.seal(challenge, at: request.now),
                "publicKey": try await PasskeySignIn(services).options(for: challenge),
            ]))
    }

    private func finish(_ request: Request) async throws -> HTTPResponse {
        try BrowserSessions(services).checkOrigin(of: request)
        let body = try request.json()
        guard
            let challenge = services.sealer.open(
                PasskeyChallenge.self, from: try body.require("state", .string), at: request.now)
        else { throw Self.expired }
        let once = Proof(singleUse: challenge.singleUse, ifReplayed: Self.expired)
        let response = try AuthenticationResponse(json: body.require("credential", .object).json)
        let signIn = try await PasskeySignIn(services).verify(
            response, for: challenge.value, unspent: once, client: nil, request: request)
        let cookie = try await database.write { transaction in
            try once.spend(in: transaction)
            try signIn.commit(transaction)
            return try BrowserSessions(services).start(signIn.authentication, request: request, in: transaction)
        }
        return HTTPResponse.noContent.adding(cookie)
    }
}
