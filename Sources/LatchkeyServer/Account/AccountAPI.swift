/// What people can do to their own account. The account page and the SDK both call it.
struct AccountAPI: Flow {
    static let pagePath = "/account"

    typealias Action = @Sendable (AccountHolder, Request, Transaction) throws -> HTTPResponse

    let services: Services

    var routes: [Route] {
        [
            Route("GET", Self.pagePath, for: .person, page),
            reading("/credentials", listCredentials),
            changing("PATCH", "/credentials/{id}", renameCredential),
            changing("DELETE", "/credentials/{id}", removeCredential),
            reading("/grants", listGrants),
            changing("DELETE", "/grants/{id}", endGrant),
            reading("/recovery-codes", countRecoveryCodes),
            changing("POST", "/recovery-codes", makeRecoveryCodes),
        ]
    }

    func reading(_ path: String, _ action: @escaping Action) -> Route {
        Route("GET", "/account/api" + path) { request in
            let holder = try await AccountHolder(request, services: services)
            return try await database.read { try action(holder, request, $0) }
        }
    }

    func changing(_ method: String, _ path: String, _ action: @escaping Action) -> Route {
        Route(method, "/account/api" + path) { request in
            let holder = try await AccountHolder(request, services: services)
            try holder.requireRecentSignIn(at: request.now)
            return try await write(action, as: holder, request)
        }
    }

    /// For a withdrawal that can lock nobody out, and so needs no recent sign-in.
    func ending(_ path: String, _ action: @escaping Action) -> Route {
        Route("DELETE", "/account/api" + path) { request in
            try await write(action, as: AccountHolder(request, services: services), request)
        }
    }

    private func write(_ action: @escaping Action, as holder: AccountHolder, _ request: Request) async throws
        -> HTTPResponse
    {
        // A sign-in that could have been relayed must not use up the budget of the account's owner.
        if holder.authentication.strength > .crossDevice { try request.count(.accountChange, of: holder.user.id) }
        return try await database.write { transaction in
            try holder.requireStillSignedIn(in: transaction, at: request.now)
            return try action(holder, request, transaction)
        }
    }

    private func page(_ request: Request) async throws -> HTTPResponse {
        guard let signedIn = try await BrowserSessions(services).current(request) else {
            return BrowserSignIn(services).page(next: Self.pagePath)
        }
        let user = signedIn.user
        return Pages(services).page(
            "Your account", Templates.account,
            [
                "name": "\(user.displayName ?? user.username)", "username": "\(user.username)",
                "by_phone": .flag(signedIn.session.authentication.strength == .crossDevice),
                "passkeys": .flag(settings.phone.allowsPasskey(for: user)), "phones": .flag(settings.hasPhoneApp),
            ], script: "account.js", isWide: true)
    }

    private func listCredentials(_ holder: AccountHolder, _: Request, _ transaction: Transaction) throws -> HTTPResponse
    {
        let credentials = try transaction.credentials(userID: holder.user.id).map {
            $0.summary.merging(JSON.Object(["current": $0.id == holder.authentication.credentialID]))
        }
        return .json(JSON.Object(["credentials": credentials]))
    }

    private func renameCredential(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws
        -> HTTPResponse
    {
        let (id, name) = (request[pathValue: "id"], try Credential.checkedName(request.json().require("name", .string)))
        guard try transaction.renameCredential(id: id, userID: holder.user.id, to: name) else {
            throw Credential.notFound
        }
        try transaction.insert(request.audit(.credentialRenamed, user: holder.user.id, ["credential_id": id]))
        return .noContent
    }

    private func removeCredential(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws
        -> HTTPResponse
    {
        try transaction.removeCredential(
            id: request[pathValue: "id"], userID: holder.user.id, by: "user", request: request)
        try transaction.requireWayIn(for: holder.user.id, unless: request.query()["confirm"])
        return .noContent
    }

    private func listGrants(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws
        -> HTTPResponse
    {
        let grants = try transaction.grants(userID: holder.user.id, at: request.now).map {
            $0.summary(settings).merging(JSON.Object(["current": $0.id == holder.bearer?.grant.id]))
        }
        return .json(JSON.Object(["grants": grants]))
    }

    private func endGrant(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws
        -> HTTPResponse
    {
        try transaction.endGrant(
            id: request[pathValue: "id"], userID: holder.user.id, because: "ended_by_user", request: request)
        return .noContent
    }

    private func countRecoveryCodes(_ holder: AccountHolder, _: Request, _ transaction: Transaction) throws
        -> HTTPResponse
    {
        .json(JSON.Object(["remaining": try transaction.recoveryCodeCount(userID: holder.user.id)]))
    }

    private func makeRecoveryCodes(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws
        -> HTTPResponse
    {
        let codes = (0..<8).map { _ in TypedCode.recovery.generate() }
        try transaction.replaceRecoveryCodes(
            userID: holder.user.id, hashes: codes.map { TypedCode.recovery.hash($0, tagger: services.tagger) },
            deviceID: holder.deviceID(in: transaction))
        try transaction.insert(request.audit(.recoveryCodesMade, user: holder.user.id))
        return .json(JSON.Object(["codes": codes]), status: 201)
    }
}
