/// The operator's API. Every route is declared through `route`, so none can go without a check of its caller.
struct AdminAPI: Flow {
    let services: Services

    var routes: [Route] {
        let groups = [
            AdminUsers(services).routes, UserExport(services).routes, Imports(services).routes,
            ClientList(services).routes, Statistics(services).routes,
            [route("GET", "/audit", auditTrail), route("POST", "/keys/rotate", rotateKeys)],
        ]
        return groups.flatMap { $0 }
    }

    /// A route for the admin token, or for the cookie of someone who may use the console.
    func route(_ method: String, _ path: String, _ handle: @escaping @Sendable (Request) async throws -> HTTPResponse)
        -> Route
    {
        Route(method, "/admin/api" + path) { request in
            guard ConsoleAccess(services).isByCookie(request) else {
                try await requireAdmin(request)
                return try await handle(request)
            }
            let admin = try await ConsoleAccess(services).admit(request, toChange: method != "GET")
            var request = request
            request.auditDetails = JSON.Object(["admin_id": admin.id, "admin_username": admin.username])
            return try await handle(request)
        }
    }

    /// A change, in a transaction that first makes sure that its caller has not lost the role or the sign-in meanwhile.
    @discardableResult
    func write<Value: Sendable>(for request: Request, _ body: @escaping @Sendable (Transaction) throws -> Value)
        async throws -> Value
    {
        try await database.write { transaction in
            _ = try ConsoleAccess(services).admin(of: request, in: transaction)
            return try body(transaction)
        }
    }

    /// The admin token alone.
    func requireAdmin(_ request: Request) async throws {
        guard let presented = try PresentedToken(headers: request.headers) else {
            throw AccessTokenError(.missingToken, "send the admin token as a Bearer token")
        }
        guard presented.value.bytes.sha256.isSameSecret(as: services.adminTokenHash) else {
            await services.recordFailure(request.audit(.adminRefused))
            throw AccessTokenError(.invalidToken, "the admin token is wrong")
        }
    }

    private func auditTrail(_ request: Request) async throws -> HTTPResponse {
        let query = try request.query()
        let (limit, before) = try (query.pageSize(), query.number("before", in: 0...Int64.max) ?? .max)
        let (records, names) = try await database.read { transaction in
            let records = try transaction.auditRecords(
                userID: query["user_id"], event: query["event"], before: before, limit: limit)
            let users = try Set(records.compactMap(\.userID)).compactMap(transaction.user(id:))
            return (records, users.reduce(into: [String: String]()) { $0[$1.id] = $1.username })
        }
        return .json(
            JSON.Object([
                "records": records.map { $0.summary.merging(JSON.Object(["username": names[$0.userID ?? ""]])) },
                "next": records.count == limit ? records.last.map { String($0.id) } : nil,
            ]))
    }

    private func rotateKeys(_ request: Request) async throws -> HTTPResponse {
        let body = try request.json()
        try body.refuseMembers(otherThan: ["immediately"])
        let immediately = try body.optional("immediately", .bool) ?? false
        let signsFrom = try await services.signingKeys.rotate(
            immediately: immediately, recording: request.audit(.keysRotated, ["immediately": immediately]))
        return .json(JSON.Object(["signs_from": signsFrom]))
    }
}

extension AuditRecord {
    var summary: JSON.Object {
        JSON.Object([
            "id": id, "time": time, "event": event, "user_id": userID, "client_id": clientID, "address": address,
            "details": details,
        ])
    }
}

extension Form {
    func pageSize() throws -> Int64 { try number("limit", in: 1...1000) ?? 100 }

    func number(_ name: String, in range: ClosedRange<Int64>) throws -> Int64? {
        try self[name].map { text in
            guard let number = Int64(text), range.contains(number) else {
                throw MalformedInput("\(name) must be a number from \(range.lowerBound) to \(range.upperBound)")
            }
            return number
        }
    }
}
