/// Lists and revokes devices: a user's own in the account API, and anyone's in the admin API.
struct DeviceAPI: Flow {
    private static let notFound = Refusal.notFound("there is no such device")

    let services: Services

    var routes: [Route] {
        let (account, admin) = (AccountAPI(services), AdminAPI(services))
        return [
            account.reading("/devices", listOwn), account.changing("DELETE", "/devices/{id}", revokeOwn),
            admin.route("GET", "/devices", list), admin.route("GET", "/devices/{id}", show),
            admin.route("DELETE", "/devices/{id}", revoke),
        ]
    }

    private func listOwn(_ holder: AccountHolder, _: Request, _ transaction: Transaction) throws -> HTTPResponse {
        let current = holder.bearer.flatMap { $0.grant.deviceID ?? $0.grant.authentication.deviceID }
        let devices = try transaction.devices(userID: holder.user.id).map {
            try summary(of: $0, in: transaction).merging(JSON.Object(["current": $0.id == current]))
        }
        return .json(JSON.Object(["devices": devices]))
    }

    private func revokeOwn(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws
        -> HTTPResponse
    {
        try revoke(for: holder.user.id, by: .user, request: request, in: transaction)
        try transaction.requireWayIn(for: holder.user.id, unless: request.query()["confirm"])
        return .noContent
    }

    private func list(_ request: Request) async throws -> HTTPResponse {
        let query = try request.query()
        let limit = try query.pageSize()
        return try await database.read { transaction in
            let page = try transaction.devices(userID: query["user_id"], after: query["after"] ?? "", limit: limit)
            return .json(
                JSON.Object([
                    "devices": try page.map { try adminSummary(of: $0, in: transaction) },
                    "next": page.count == limit ? page.last?.id : nil,
                ]))
        }
    }

    private func show(_ request: Request) async throws -> HTTPResponse {
        try await database.read { transaction in
            guard let device = try transaction.device(id: request[pathValue: "id"]) else { throw Self.notFound }
            return .json(try adminSummary(of: device, in: transaction))
        }
    }

    private func revoke(_ request: Request) async throws -> HTTPResponse {
        let userID = try request.query()["user_id"]
        try await AdminAPI(services).write(for: request) {
            try revoke(for: userID, by: .admin, request: request, in: $0)
        }
        return .noContent
    }

    private func revoke(for userID: String?, by reason: RevocationReason, request: Request, in transaction: Transaction)
        throws
    {
        let id = request[pathValue: "id"]
        let isKnown =
            try userID.map { user in
                try transaction.tiedAt(deviceID: id, userID: user) != nil
                    || transaction.recoveryCodeHolders(madeOn: id).contains { $0.isSameBytes(as: user) }
            } ?? (transaction.device(id: id) != nil)
        guard isKnown else { throw Self.notFound }
        try transaction.revoke(deviceID: id, for: userID, by: reason, at: request.now, request: request)
    }

    private func summary(of device: Device, in transaction: Transaction) throws -> JSON.Object {
        let instance = try transaction.instance(deviceID: device.id)
        return JSON.Object([
            "id": device.id, "platform": device.platform, "name": device.name, "reported_id": device.reportedID,
            "created_at": device.createdAt, "last_seen_at": device.lastSeenAt, "revoked_at": device.revokedAt,
            "client_id": instance?.clientID, "client_name": instance.flatMap { settings.client(id: $0.clientID)?.name },
            "attestation": instance?.level.rawValue, "details": instance?.details,
        ])
    }

    /// Only the operator learns who else uses a device.
    private func adminSummary(of device: Device, in transaction: Transaction) throws -> JSON.Object {
        try summary(of: device, in: transaction).merging(
            JSON.Object(["user_ids": transaction.userIDs(deviceID: device.id)]))
    }
}
