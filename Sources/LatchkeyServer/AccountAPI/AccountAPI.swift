import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore

/// What people can do to their own account. The account page and the SDK both call it, through `AccountGate`.
struct AccountAPI: Sendable {
    let clients: ClientRegistry
    let invitations: Invitations
    let recoveryCodes: RecoveryCodes

    func listCredentials(_ holder: AccountHolder, _: Request, _ transaction: Transaction) throws -> HTTPResponse {
        let credentials = try transaction.credentials(userID: holder.user.id).map {
            $0.summary.merging(JSON.Object(["current": $0.id == holder.authentication.credentialID]))
        }
        return .json(JSON.Object(["credentials": credentials]))
    }

    func renameCredential(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws
        -> HTTPResponse
    {
        try Credentials.rename(
            id: request[pathValue: "id"], userID: holder.user.id, to: request.json().require("name", .string),
            context: request.context, in: transaction)
        return .noContent
    }

    func removeCredential(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws
        -> HTTPResponse
    {
        try Credentials.remove(
            id: request[pathValue: "id"], userID: holder.user.id, by: .user, context: request.context, in: transaction)
        try Credentials.requireWayIn(
            for: holder.user.id, unlessConfirmed: request.confirmsLastCredential(), in: transaction)
        return .noContent
    }

    func listGrants(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        let grants = try transaction.grants(userID: holder.user.id, at: request.now).map {
            $0.summary(clients: clients).merging(JSON.Object(["current": $0.id == holder.grant?.id]))
        }
        return .json(JSON.Object(["grants": grants]))
    }

    func endGrant(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        try Grants.withdraw(
            id: request[pathValue: "id"], userID: holder.user.id, .byUser, context: request.context, in: transaction)
        return .noContent
    }

    func listDevices(_ holder: AccountHolder, _: Request, _ transaction: Transaction) throws -> HTTPResponse {
        let current = holder.grant.flatMap { $0.deviceID ?? $0.authentication.deviceID }
        let devices = try transaction.devices(userID: holder.user.id).map {
            $0.summary(clients: clients).merging(JSON.Object(["current": $0.id == current]))
        }
        return .json(JSON.Object(["devices": devices]))
    }

    func revokeDevice(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        try DeviceRevocation.revoke(
            deviceID: request[pathValue: "id"], for: holder.user.id,
            by: .user(confirmsLastCredential: request.confirmsLastCredential()), context: request.context,
            in: transaction)
        return .noContent
    }

    func invite(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        let body = try request.json()
        try body.refuseMembers(otherThan: ["replaces"])
        let issued = try invitations.inviteOwnDevice(
            of: holder, replacing: body.optional("replaces", .identifier), context: request.context, in: transaction)
        return .json(issued.reply(), status: 201)
    }

    func cancelInvitation(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws
        -> HTTPResponse
    {
        try Invitations.cancel(
            id: request[pathValue: "invitation_id"], userID: holder.user.id, context: request.context, in: transaction)
        return .noContent
    }

    func countRecoveryCodes(_ holder: AccountHolder, _: Request, _ transaction: Transaction) throws -> HTTPResponse {
        .json(JSON.Object(["remaining": try transaction.recoveryCodeCount(userID: holder.user.id)]))
    }

    func makeRecoveryCodes(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws
        -> HTTPResponse
    {
        let codes = try recoveryCodes.makeSheet(for: holder, context: request.context, in: transaction)
        return .json(JSON.Object(["codes": codes]), status: 201)
    }
}
