import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore

/// The admin API's devices.
struct AdminDevices: Sendable {
    let clients: ClientRegistry
    let database: any Database

    func list(_ request: Request) async throws -> HTTPResponse {
        let query = try request.query()
        let limit = try query.pageSize()
        return try await database.read { transaction in
            let page = try transaction.devices(userID: query["user_id"], after: query["after"] ?? "", limit: limit)
            return .json(
                JSON.Object([
                    "devices": try page.map { try summary(of: $0, in: transaction) },
                    "next": page.count == limit ? page.last?.id : nil,
                ]))
        }
    }

    func show(_ request: Request) async throws -> HTTPResponse {
        try await database.read { transaction in
            guard let device = try transaction.device(id: request[pathValue: "id"]) else { throw DeviceError.notFound }
            return .json(try summary(of: device, in: transaction))
        }
    }

    func revoke(_ request: Request) async throws -> HTTPResponse {
        let userID = try request.query()["user_id"]
        try await database.commit(asOperatorIn: request.context) {
            try DeviceRevocation.revoke(
                deviceID: request[pathValue: "id"], for: userID, by: .admin, context: request.context, in: $0)
        }
        return .noContent
    }

    /// Only the operator learns who else uses a device.
    private func summary(of device: Device, in transaction: Transaction) throws -> JSON.Object {
        device.summary(clients: clients).merging(
            JSON.Object(["user_ids": try transaction.userIDs(deviceID: device.id)]))
    }
}
