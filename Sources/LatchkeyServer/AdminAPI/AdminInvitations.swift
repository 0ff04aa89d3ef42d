import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport

/// What only the operator can do with a user's invitations.
struct AdminInvitations: Sendable {
    let clients: ClientRegistry
    let invitations: Invitations
    let sentInvitations: SentInvitations
    let sendsMail: Bool
    /// The destination of the webhook that delivers links, if one does.
    let webhook: String?

    func invite(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        let body = try request.json()
        try body.refuseMembers(otherThan: ["client_id", "qr", "with_code", "send", "expires_in"])
        let client = try body.optional("client_id", .string).map { id in
            guard let client = clients[id] else {
                throw MalformedInput(
                    "the server has no client \(id.excerpt); check its spelling, and that the server has read your settings"
                )
            }
            guard client.isFirstParty else {
                throw MalformedInput("client_id must name a first-party client; set first_party in its settings")
            }
            return client
        }
        let options = try Invitations.Options(
            clientID: client?.id, withCode: body.optional("with_code", .bool) ?? false,
            lifetime: body.optional("expires_in", .invitationLifetime))
        let wantsQR = try body.optional("qr", .bool) ?? false
        guard let way = try body.optional("send", .choice(of: ["email", "webhook"])) else {
            let issued = try invitations.invite(user, options: options, context: request.context, in: transaction)
            return .json(issued.reply(qr: wantsQR ? QRCode(issued.link.text) : nil), status: 201)
        }
        guard !wantsQR else { throw MalformedInput("a link that is sent is not shown, so leave out qr") }
        let receipt = try sentInvitations.send(
            to: user, by: channel(named: way), options: options, context: request.context, in: transaction)
        let reply = JSON.Object([
            "id": receipt.id, "invitation_id": receipt.id, "sent_to": receipt.sentTo, "expires_at": receipt.expiresAt,
            "code": receipt.code,
        ])
        return .json(reply, status: 201)
    }

    func cancelAll(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        try Invitations.cancelAll(userID: user.id, context: request.context, in: transaction)
        return .noContent
    }

    private func channel(named name: String) throws -> SentInvitations.Channel {
        guard name == "webhook" else {
            guard sendsMail else { throw Refusal.mailNotConfigured }
            return .mail
        }
        guard let webhook else {
            throw Refusal(409, .notConfigured, "no webhook has \(Webhook.invitationEvent) among its events")
        }
        return .webhook(destination: webhook)
    }
}
