/// The admin API's routes for users, and for what belongs to them.
struct AdminUsers: Flow {
    typealias Action = @Sendable (User, Request, Transaction) throws -> HTTPResponse

    let services: Services

    var routes: [Route] {
        [
            AdminAPI(services).route("POST", "/users", create),
            AdminAPI(services).route("GET", "/users", list),
            onUser("GET", "") { user, _, _ in .json(user.summary) },
            onUser("PATCH", "", update),
            onUser("DELETE", "", delete),
            onUser("POST", "/invitations", invite),
            onUser("DELETE", "/invitations", cancelInvitations),
            onUser("GET", "/credentials", credentials),
            onUser("DELETE", "/credentials/{credential_id}", removeCredential),
            onUser("GET", "/grants", grants),
            onUser("DELETE", "/grants/{grant_id}", endGrant),
        ]
    }

    /// A route under `/users/{id}`, whose action runs in one transaction with the user found.
    func onUser(_ method: String, _ path: String, _ action: @escaping Action) -> Route {
        AdminAPI(services).route(method, "/users/{id}" + path) { request in
            let body = { @Sendable (transaction: Transaction) in
                guard let user = try transaction.user(id: request[pathValue: "id"]) else {
                    throw Refusal.notFound("there is no such user")
                }
                return try action(user, request, transaction)
            }
            return try await method == "GET" ? database.read(body) : AdminAPI(services).write(for: request, body)
        }
    }

    private func create(_ request: Request) async throws -> HTTPResponse {
        let body = try request.json()
        try body.refuseMembers(otherThan: ["username", "display_name", "email", "external_id", "admin"])
        var user = try User(
            username: body.require("username", .string), displayName: body.optional("display_name", .string),
            email: body.optional("email", .string),
            externalID: body.optional("external_id", .string), origin: "admin", at: request.now)
        user.isAdmin = try body.optional("admin", .bool) ?? false
        try await AdminAPI(services).write(for: request) { [user] transaction in
            try transaction.create(user, request: request)
            if user.isAdmin { try transaction.insert(request.audit(.roleGranted, user: user.id)) }
        }
        return .json(user.summary, status: 201)
    }

    private func list(_ request: Request) async throws -> HTTPResponse {
        let query = try request.query()
        let limit = try query.pageSize()
        let (users, next): ([User], String?) = try await database.read { transaction in
            if let id = query["id"] { return (try transaction.user(id: id).map { [$0] } ?? [], nil) }
            if let name = query["username"] {
                return (try transaction.user(usernameKey: Username.key(name)).map { [$0] } ?? [], nil)
            }
            if let id = query["external_id"] { return (try transaction.user(externalID: id).map { [$0] } ?? [], nil) }
            let onlyAdmins = try query.number("admin", in: 1...1) != nil
            let prefix = Username.key(query["search"] ?? query["prefix"] ?? "")
            let page = try transaction.users(
                keyPrefix: prefix, after: query["after"] ?? "", onlyAdmins: onlyAdmins, limit: limit)
            // Those whom the prefix finds come on their own page.
            let others = try Self.exactMatches(query["after"] == nil ? query["search"] : nil, in: transaction)
                .filter { !$0.usernameKey.utf8.starts(with: prefix.utf8) && ($0.isAdmin || !onlyAdmins) }
            return (others + page, page.count == limit ? page.last?.usernameKey : nil)
        }
        return .json(JSON.Object(["users": users.map(\.summary), "next": next]))
    }

    private static func exactMatches(_ search: String?, in transaction: Transaction) throws -> [User] {
        guard let text = search?.trimmed, !text.isEmpty else { return [] }
        let named = try [transaction.user(id: text), transaction.user(externalID: text)].compactMap { $0 }
        var seen = Set<String>()
        return try (named + transaction.users(email: text, limit: 100)).filter { seen.insert($0.id).inserted }
    }

    /// So that a slip in the console cannot shut its last user out.
    private func refuseOwnAccount(_ user: User, _ request: Request, _ transaction: Transaction) throws {
        guard try ConsoleAccess(services).admin(of: request, in: transaction)?.id == user.id else { return }
        throw Refusal(409, "own_account", "you cannot do this to your own account; ask another admin, or use the CLI")
    }

    private func update(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        let body = try request.json()
        try body.refuseMembers(otherThan: ["disabled", "admin"])
        var user = user
        if body["disabled"] == .bool(true) || body["admin"] == .bool(false) {
            try refuseOwnAccount(user, request, transaction)
        }
        if let isAdmin = try body.optional("admin", .bool), isAdmin != user.isAdmin {
            user.isAdmin = isAdmin
            try transaction.setAdmin(isAdmin, userID: user.id)
            try transaction.insert(request.audit(isAdmin ? .roleGranted : .roleRemoved, user: user.id))
        }
        if let isDisabled = try body.optional("disabled", .bool), isDisabled != user.isDisabled {
            user.isDisabled = isDisabled
            try transaction.setDisabled(isDisabled, userID: user.id)
            try transaction.insert(request.audit(isDisabled ? .userDisabled : .userEnabled, user: user.id))
        }
        return .json(user.summary)
    }

    private func delete(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        try refuseOwnAccount(user, request, transaction)
        try transaction.deleteUser(id: user.id)
        try transaction.insert(request.audit(.userDeleted, user: user.id))
        return .noContent
    }

    private func invite(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        let body = try request.json()
        try body.refuseMembers(otherThan: ["client_id", "qr", "with_code"])
        guard !user.isDisabled else { throw Refusal(409, "user_disabled", "the user is disabled; enable them first") }
        let clientID = try body.optional("client_id", .string).map { id in
            guard let client = settings.client(id: id), client.isFirstParty else {
                throw MalformedInput("client_id must name a first-party client")
            }
            return client.id
        }
        let wantsQR = try body.optional("qr", .bool) == true
        let withCode = try body.optional("with_code", .bool) == true
        var terms = Invitation.Terms()
        terms.adminID = try ConsoleAccess(services).admin(of: request, in: transaction)?.id
        var invitation = try Invitations(services).invite(
            user.id, clientID: clientID, withCode: withCode, terms: terms, request: request, in: transaction)
        if wantsQR { invitation["qr"] = invitation["link"]?.string.flatMap(QRCode.init)?.rows.json }
        return .json(invitation, status: 201)
    }

    private func cancelInvitations(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse
    {
        try transaction.cancelInvitations(userID: user.id)
        try transaction.insert(request.audit(.invitationsCancelled, user: user.id))
        return .noContent
    }

    private func credentials(_ user: User, _: Request, _ transaction: Transaction) throws -> HTTPResponse {
        .json(JSON.Object(["credentials": try transaction.credentials(userID: user.id).map(\.adminSummary)]))
    }

    private func removeCredential(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        try transaction.removeCredential(
            id: request[pathValue: "credential_id"], userID: user.id, by: "admin", request: request)
        return .noContent
    }

    private func grants(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        .json(
            JSON.Object([
                "grants": try transaction.grants(userID: user.id, at: request.now).map { $0.summary(settings) }
            ]))
    }

    private func endGrant(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        try transaction.endGrant(
            id: request[pathValue: "grant_id"], userID: user.id, because: "ended_by_admin", request: request)
        return .noContent
    }
}
