/// The browser's side of "Sign in with your phone".
struct PhoneSignIn: Flow {
    /// Only the browser that asked has this, so the QR code is no way to the result.
    private struct Claim: Sealable {
        static let purpose = "phone sign-in"
        static let lifetime = PhoneSignIn.lifetime + 60

        let id: String

        var json: JSON { JSON.Object(["id": id]).json }

        init(id: String) { self.id = id }
        init(json: JSON.Object) throws { id = try json.require("id", .string) }
    }

    /// An invitation's token has no dot.
    static let tokenPrefix = "s."

    private static let lifetime: Int64 = 180
    private static let path = BrowserSignIn.path + "/phone"

    let services: Services

    var routes: [Route] { [Route("POST", Self.path, start), Route("POST", Self.path + "/status", status)] }

    /// With a username it is a push, and otherwise a QR code. The reply is the same whether or not the user exists.
    private func start(_ request: Request) async throws -> HTTPResponse {
        try BrowserSessions(services).checkOrigin(of: request)
        guard settings.offersPhoneSignIn else { throw Refusal.notFound("signing in by phone is turned off") }
        let body = try request.json()
        let usernameKey = try body.optional("username", .characters(1...128)).map(Username.key)
        // The browser gets a sign-in to the whole service, so no single app is named as the asker.
        let asked = SignInRequest(from: request, asker: settings.brand.name)
        let token = usernameKey == nil ? Self.tokenPrefix + Random.token(byteCount: 24) : nil
        // The address's own limit comes first and counts every try, so that one party cannot use up everyone's allowance.
        if let network = request.limitedNetwork { try settings.phone.signInsByAddress.count(network, at: request.now) }
        guard settings.phone.signInAllowance.take(at: request.now) else { throw Refusal.rateLimited(retryAfter: 5) }
        let id = try await database.write { transaction in
            var prompt = Prompt(
                .signIn, request: asked.json, createdAt: request.now, deadline: request.now + Self.lifetime)
            prompt.tokenHash = token?.bytes.sha256
            if let usernameKey { prompt.userID = try push(prompt, to: usernameKey, in: transaction) }
            try transaction.insert(prompt)
            return prompt.id
        }
        let link = token.map { PhoneLink(origin: settings.site.linkOrigin, token: $0).text }
        return .json(
            JSON.Object([
                "state": try services.sealer.seal(Claim(id: id), at: request.now), "number": asked.number,
                "expires_in": Self.lifetime, "link": link, "qr": link.flatMap { QRCode($0) }?.drawing,
            ]))
    }

    /// Returns the user's ID. The limit counts names and not users, so that it too tells nothing.
    private func push(_ prompt: Prompt, to usernameKey: String, in transaction: Transaction) throws -> String? {
        guard settings.phone.signInPushLimit > 0 else { throw MalformedInput("signing in by push is turned off") }
        let limit = AttemptLimit("sign-in pushes", usernameKey, maximum: settings.phone.signInPushLimit, window: 300)
        if let wait = try transaction.wait(for: limit, at: prompt.createdAt) {
            throw Refusal.rateLimited(retryAfter: wait).adding(["reason": "too_many_pushes"])
        }
        try transaction.countAttempt(against: limit, at: prompt.createdAt)
        guard let user = try transaction.user(usernameKey: usernameKey), !user.isDisabled else { return nil }
        try transaction.queuePush(for: prompt, to: transaction.phones(userID: user.id), userID: user.id)
        return user.id
    }

    private func status(_ request: Request) async throws -> HTTPResponse {
        try BrowserSessions(services).checkOrigin(of: request)
        let claim = services.sealer.open(
            Claim.self, from: try request.json().require("state", .string), at: request.now)
        guard let id = claim?.value.id, let prompt = try await database.read({ try $0.prompt(id: id) }) else {
            return reply("expired")
        }
        switch prompt.state {
        case .waiting:
            return reply(request.now >= prompt.deadline ? "expired" : prompt.deviceID == nil ? "waiting" : "opened")
        case .approved: return try await collect(id, request)
        case .denied, .wrongNumber: return reply(prompt.state.rawValue)
        case .cancelled, .deviceRevoked, .collected: return reply("expired")
        }
    }

    private func collect(_ id: String, _ request: Request) async throws -> HTTPResponse {
        try await database.write { transaction in
            guard var prompt = try transaction.prompt(id: id), prompt.state == .approved,
                let proven = prompt.authentication, try transaction.user(stillProvenBy: proven) != nil
            else { return reply("expired") }
            prompt.state = .collected
            try transaction.update(prompt)
            return reply("approved").adding(
                try BrowserSessions(services).start(proven, request: request, in: transaction))
        }
    }

    private func reply(_ status: String) -> HTTPResponse { .json(JSON.Object(["status": status])) }
}

extension Transaction {
    @discardableResult
    func queuePush(for prompt: Prompt, to phones: [Phone], userID: String) throws -> Int {
        try queue(
            PushMessage(type: prompt.kind.rawValue, id: prompt.id), for: phones, userID: userID, at: prompt.createdAt,
            until: prompt.deadline)
    }
}
