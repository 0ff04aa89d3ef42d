/// Moving users in: start an import, send its entries in batches, then commit all of them or none.
struct Imports: Flow {
    private static let lifetime: Int64 = 6 * 3600
    private static let finished = Refusal(409, "import_finished", "the import has been committed")

    let services: Services

    var routes: [Route] {
        let api = AdminAPI(services)
        return [
            api.route("POST", "/imports", start), api.route("POST", "/imports/{id}/users", add),
            api.route("POST", "/imports/{id}/commit", commit), api.route("DELETE", "/imports/{id}", discard),
        ]
    }

    private func start(_ request: Request) async throws -> HTTPResponse {
        try request.json().refuseMembers(otherThan: [])
        let new = UserImport(id: Random.bytes(8).hex, expiresAt: request.now + Self.lifetime)
        try await AdminAPI(services).write(for: request) { try $0.insert(new, at: request.now) }
        return .json(JSON.Object(["id": new.id, "expires_at": new.expiresAt]), status: 201)
    }

    private func add(_ request: Request) async throws -> HTTPResponse {
        let body = try request.json()
        try body.refuseMembers(otherThan: ["users"])
        // Checking keys takes time, which is spent before the database is held.
        let entries = try body.require("users", .list(of: .object)).map { object in
            let entry = Result { try ImportEntry(object, rpID: settings.site.relyingPartyID, at: request.now) }
            return (line: try object.require("line", .integer), entry: entry)
        }
        return try await change(request) { state, transaction in
            guard !state.isApplied else { throw Self.finished }
            var faults: [JSON.Object] = []
            for (line, entry) in entries {
                do {
                    try entry.get().stage(at: line, in: &state, transaction)
                } catch let fault as MalformedInput {
                    faults.append(JSON.Object(["line": line, "reason": fault.reason]))
                }
            }
            state.entries += Int64(entries.count)
            state.faults += Int64(faults.count)
            try transaction.update(state)
            return .json(state.summary.merging(JSON.Object(["faults": faults])))
        }
    }

    /// Asking again, as after a lost reply, gives the same answer.
    private func commit(_ request: Request) async throws -> HTTPResponse {
        let body = try request.json()
        try body.refuseMembers(otherThan: ["entries"])
        let expected = try body.require("entries", .integer)
        return try await change(request) { state, transaction in
            guard state.faults == 0 else {
                throw Refusal(409, "import_faulty", "some entries were refused; start again")
            }
            guard state.entries == expected else {
                throw Refusal(409, "import_incomplete", "\(state.entries) entries have arrived, and not \(expected)")
            }
            guard !state.isApplied else { return .json(state.summary) }
            try transaction.allowLongWork()
            let lines = try transaction.linesInConflict(importID: state.id, limit: 10).map(String.init)
            guard lines.isEmpty else {
                throw Refusal(
                    409, "import_conflict",
                    "a username, external ID or credential has been taken meanwhile, on line \(lines.joined(separator: ", "))"
                )
            }
            try transaction.applyImport(id: state.id, at: request.now)
            state.isApplied = true
            try transaction.update(state)
            try transaction.insert(
                request.audit(.usersImported, ["users": state.users, "credentials": state.credentials]))
            return .json(state.summary)
        }
    }

    private func discard(_ request: Request) async throws -> HTTPResponse {
        try await change(request) { state, transaction in
            guard !state.isApplied else { throw Self.finished }
            try transaction.deleteImport(id: state.id)
            return .noContent
        }
    }

    private func change(
        _ request: Request, _ body: @escaping @Sendable (inout UserImport, Transaction) throws -> HTTPResponse
    ) async throws -> HTTPResponse {
        try await AdminAPI(services).write(for: request) { transaction in
            guard var state = try transaction.userImport(id: request[pathValue: "id"], at: request.now) else {
                throw Refusal.notFound("there is no such import, or it has expired")
            }
            return try body(&state, transaction)
        }
    }
}

extension UserImport {
    fileprivate var summary: JSON.Object { JSON.Object(["users": users, "credentials": credentials]) }
}
