import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore

/// The admin API's routes for what lets one user in: invitations, credentials and grants.
struct AdminAccess: Sendable {
    let clients: ClientRegistry
    let invitations: Invitations

    func invite(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        let body = try request.json()
        try body.refuseMembers(otherThan: ["client_id", "qr", "with_code"])
        let client = try body.optional("client_id", .string).map { id in
            guard let client = clients[id], client.isFirstParty else {
                throw MalformedInput("client_id must name a first-party client")
            }
            return client
        }
        let wantsQR = try body.optional("qr", .bool) ?? false
        let issued = try invitations.invite(
            user, clientID: client?.id, withCode: body.optional("with_code", .bool) ?? false, context: request.context,
            in: transaction)
        return .json(issued.reply(qr: wantsQR ? QRCode(issued.link.text) : nil), status: 201)
    }

    func listInvitations(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        let open = try transaction.openInvitations(userID: user.id, at: request.now)
        return .json(JSON.Object(["invitations": open.map(\.summary)]))
    }

    func cancelInvitation(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        try Invitations.cancel(
            id: request[pathValue: "invitation_id"], userID: user.id, context: request.context, in: transaction)
        return .noContent
    }

    func cancelInvitations(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        try Invitations.cancelAll(userID: user.id, context: request.context, in: transaction)
        return .noContent
    }

    func listCredentials(_ user: User, _: Request, _ transaction: Transaction) throws -> HTTPResponse {
        .json(JSON.Object(["credentials": try transaction.credentials(userID: user.id).map(\.adminSummary)]))
    }

    func removeCredential(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        try Credentials.remove(
            id: request[pathValue: "credential_id"], userID: user.id, by: .admin, context: request.context,
            in: transaction)
        return .noContent
    }

    func listGrants(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        let grants = try transaction.grants(userID: user.id, at: request.now)
        return .json(JSON.Object(["grants": grants.map { $0.summary(clients: clients) }]))
    }

    func endGrant(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        try Grants.withdraw(
            id: request[pathValue: "grant_id"], userID: user.id, .byAdmin, context: request.context, in: transaction)
        return .noContent
    }
}
