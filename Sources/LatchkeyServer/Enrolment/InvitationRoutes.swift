/// What pages, users and operators do with an invitation, short of spending it.
struct InvitationRoutes: Flow {
    /// Whoever sees the QR code can enrol, so it lasts no longer than the sign-in that allowed it counts as recent.
    private static let ownLifetime = Lifetimes.recentSignIn

    let services: Services

    var routes: [Route] {
        let (account, admin) = (AccountAPI(services), AdminUsers(services))
        return [
            Route("GET", "/invitation", describe),
            account.changing("POST", "/invitations", inviteOwnPhone),
            account.ending("/invitations/{invitation_id}") { try cancel(of: $0.user, $1, $2) },
            admin.onUser("GET", "/invitations", list),
            admin.onUser("DELETE", "/invitations/{invitation_id}", cancel),
        ]
    }

    /// For the page that shows the QR code, and follows along.
    private func describe(_ request: Request) async throws -> HTTPResponse {
        let token = try PresentedToken(headers: request.headers)?.value ?? ""
        let invitations = Invitations(services)
        let (invitation, user) = try await database.read { try invitations.usable(token, at: request.now, in: $0) }
        let link = invitations.link(to: invitation, token: token)
        return .json(
            JSON.Object([
                "username": user.username, "opened": invitation.isOpened,
                "needs_code": invitation.terms.codeHash != nil, "passkey": settings.phone.allowsPasskey(for: user),
                "link": link, "qr": settings.hasPhoneApp ? QRCode(link)?.drawing : nil,
            ]))
    }

    private func inviteOwnPhone(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws
        -> HTTPResponse
    {
        let body = try request.json()
        try body.refuseMembers(otherThan: ["replaces"])
        var terms = Invitation.Terms()
        terms.inviterID = holder.authentication.credentialID
        terms.replacedDeviceID = try body.optional("replaces", .identifier)
        if let id = terms.replacedDeviceID, try transaction.tiedAt(deviceID: id, userID: holder.user.id) == nil {
            throw Refusal.notFound("there is no such device")
        }
        let invitation = try Invitations(services).invite(
            holder.user.id, reason: "account", lifetime: Self.ownLifetime, terms: terms, request: request,
            in: transaction)
        return .json(invitation, status: 201)
    }

    private func list(_ user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        let invitations = try transaction.openInvitations(userID: user.id, at: request.now).map {
            JSON.Object([
                "invitation_id": $0.id, "reason": $0.reason, "client_id": $0.terms.clientID, "opened": $0.isOpened,
                "needs_code": $0.terms.codeHash != nil, "expires_at": $0.expiresAt,
            ])
        }
        return .json(JSON.Object(["invitations": invitations]))
    }

    private func cancel(of user: User, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        guard let hash = try? [UInt8](hex: request[pathValue: "invitation_id"]),
            var invitation = try transaction.invitation(tokenHash: hash), invitation.userID == user.id
        else { throw Refusal.notFound("the user has no such invitation") }
        guard !invitation.isUsed else { throw Refusal(409, "already_used", "the invitation has been used already") }
        invitation.isCancelled = true
        try transaction.update(invitation)
        try transaction.insert(request.audit(.invitationsCancelled, user: user.id, ["invitation_id": invitation.id]))
        return .noContent
    }
}
