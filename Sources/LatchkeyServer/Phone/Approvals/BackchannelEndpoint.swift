/// Where a back end asks for an approval (OpenID CIBA Core 1.0, section 7), in poll mode, or withdraws its request.
struct BackchannelEndpoint: Flow {
    static let path = "/backchannel-authentication"
    static let pollSeconds: Int64 = 2

    private static let lifetimes: ClosedRange<Int64> = 10...3600

    let services: Services

    var routes: [Route] { [Route("POST", Self.path, ask), Route("POST", Self.path + "/cancel", cancel)] }

    private func ask(_ request: Request) async throws -> HTTPResponse {
        let form = try request.form()
        let caller = try await caller(request, form: form)
        guard form["request"] == nil else { throw MalformedInput("signed requests are not supported") }
        let asked = try ApprovalRequest(form: form, client: caller.client, settings: settings)
        let findUser = try userFinder(form, client: caller.client)
        let lifetime = try Self.lifetime(form["requested_expiry"])
        guard let pushes = Bool(form["push"] ?? "true") else { throw MalformedInput("push must be true or false") }
        return try await database.write { transaction in
            try caller.spendProofs(in: transaction)
            guard let user = try findUser(transaction), !user.isDisabled else {
                throw Refusal(400, "unknown_user_id", "there is no such user, or the user is disabled")
            }
            let phones = try phones(of: user, only: form["device_id"], at: request.now, in: transaction)
            var prompt = Prompt(
                .approval, request: asked.json, createdAt: request.now, deadline: request.now + lifetime)
            (prompt.userID, prompt.deviceID) = (user.id, form["device_id"])
            try transaction.insert(prompt)
            try transaction.insert(request.audit(prompt, "requested"))
            let pushed = try pushes ? push(prompt, to: phones, of: user, in: transaction) : 0
            return .json(
                JSON.Object([
                    "auth_req_id": prompt.id, "expires_in": lifetime, "interval": Self.pollSeconds, "pushes": pushed,
                ]))
        }
    }

    private func cancel(_ request: Request) async throws -> HTTPResponse {
        let form = try request.form()
        let caller = try await caller(request, form: form)
        try await database.write { transaction in
            try caller.spendProofs(in: transaction)
            var prompt = try transaction.approval(namedIn: form, of: caller.client).prompt
            guard prompt.state != .cancelled else { return }
            guard prompt.state == .waiting else {
                throw Refusal(409, "already_answered", "the request has ended; the token endpoint has its result")
            }
            prompt.state = .cancelled
            try transaction.update(prompt)
            try transaction.insert(request.audit(prompt, "cancelled"))
        }
        return .noContent
    }

    private func caller(_ request: Request, form: Form) async throws -> Caller {
        let caller = try await ClientAuthentication(services).caller(request, form: form)
        try caller.require(.ciba)
        return caller
    }

    private func userFinder(_ form: Form, client: Client) throws -> @Sendable (Transaction) throws -> User? {
        switch (form["login_hint"], form["id_token_hint"], form["login_hint_token"]) {
        case (let name?, nil, nil) where name.utf8.count <= 512:
            let key = Username.key(name)
            return { try $0.user(usernameKey: key) }
        case (nil, let token?, nil):
            let id = try IDTokenHint(token, for: client.id, services: services).userID
            return { try $0.user(id: id) }
        default: throw MalformedInput("send either login_hint, which is the username, or id_token_hint")
        }
    }

    /// The phones that could approve now. Failing at once lets the back end turn to another way of asking.
    private func phones(of user: User, only deviceID: String?, at now: Int64, in transaction: Transaction) throws
        -> [Phone]
    {
        var cause = Refusal(403, "no_device", "the user has no such phone")
        let phones = try transaction.phones(userID: user.id).filter { phone in
            let keys = try transaction.keys(of: user.id, on: phone.deviceID)
            guard phone.deviceID.isSameBytes(as: deviceID ?? phone.deviceID), !keys.isEmpty else { return false }
            do {
                return try !settings.phone.fit(keys, for: .approval, at: now).isEmpty
            } catch let refusal as Refusal {
                cause = refusal
                return false
            }
        }
        guard phones.isEmpty else { return phones }
        throw Refusal(403, "access_denied", cause.description)
            .adding(["reason": cause.code, "retry_after": cause.members["retry_after"]])
    }

    /// Past the limit the approval still waits in the app's list, so a runaway back end blocks no payment.
    private func push(_ prompt: Prompt, to phones: [Phone], of user: User, in transaction: Transaction) throws -> Int {
        let limit = AttemptLimit("approval pushes", user.id, maximum: 30, window: 300)
        guard try transaction.wait(for: limit, at: prompt.createdAt) == nil else { return 0 }
        try transaction.countAttempt(against: limit, at: prompt.createdAt)
        return try transaction.queuePush(for: prompt, to: phones, userID: user.id)
    }

    private static func lifetime(_ requested: String?) throws -> Int64 {
        guard let seconds = Int64(requested ?? "300"), seconds > 0 else {
            throw MalformedInput("requested_expiry must be a positive number of seconds")
        }
        return min(max(seconds, lifetimes.lowerBound), lifetimes.upperBound)
    }
}

extension Transaction {
    func approval(namedIn form: Form, of client: Client) throws -> (prompt: Prompt, asked: ApprovalRequest) {
        guard let id = try JSON.Shape.identifier.read(.string(form.require("auth_req_id"))),
            let prompt = try prompt(id: id), prompt.kind == .approval,
            case let asked = try ApprovalRequest(json: prompt.request), asked.clientID == client.id
        else { throw Refusal.invalidGrant("the auth_req_id is unknown, or another client's") }
        return (prompt, asked)
    }
}
