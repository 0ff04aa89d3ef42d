struct Invitations: Flow {
    private static let used = EnrolmentAuthority.refusal("used", "the invitation has been used already")

    let services: Services

    /// Returns `token`, `link` and `expires_at`. Only the token's hash is stored.
    func invite(
        _ userID: String, reason: String = "invitation", lifetime: Int64? = nil, clientID: String? = nil,
        request: Request, in transaction: Transaction
    ) throws -> JSON.Object {
        let token = Random.token()
        let expiresAt = request.now + (lifetime ?? settings.lifetimes.invitation)
        try transaction.insert(
            Invitation(tokenHash: token.bytes.sha256, userID: userID, reason: reason, expiresAt: expiresAt))
        try transaction.insert(
            request.audit(.invitationCreated, user: userID, ["reason": reason, "expires_at": expiresAt]))
        let link = settings.site.linkOrigin + EnrolmentPage.linkPath + (clientID.map { "/" + $0 } ?? "") + "#" + token
        return JSON.Object(["token": token, "link": link, "expires_at": expiresAt])
    }

    func authority(for token: String, at now: Int64) async throws -> EnrolmentAuthority {
        let hash = token.bytes.sha256
        let (invitation, user) = try await database.read { transaction in
            guard let invitation = try transaction.invitation(tokenHash: hash),
                let user = try transaction.user(id: invitation.userID)
            else {
                throw EnrolmentAuthority.refusal("unknown", "the invitation is not known, or has been cancelled")
            }
            return (invitation, user)
        }
        guard !invitation.isUsed else { throw Self.used }
        guard now < invitation.expiresAt else {
            throw EnrolmentAuthority.refusal("expired", "the invitation has expired")
        }
        return EnrolmentAuthority(user: user, basis: invitation.reason, fingerprint: "invitation " + hash.base64URL) {
            guard try $0.useInvitation(tokenHash: hash, at: now) else { throw Self.used }
        }
    }
}

extension Server {
    /// For a first run on loopback: makes the user `admin` and returns an invitation link. It does so again at each
    /// start until someone has a credential, so that a lost link is no dead end.
    package func firstInvitationLink() async throws -> String? {
        guard services.settings.site.isLoopback else { return nil }
        let incoming = IncomingRequest(method: "", target: "", headers: [:], body: [], peerAddress: "")
        let request = Request(incoming, trustedProxies: [], now: services.clock.now.unixSeconds)
        return try await services.database.write { [services] transaction in
            if try transaction.property(.firstUserID) == nil, try transaction.users(limit: 1).isEmpty {
                var user = try User(username: "admin", origin: "admin", at: request.now)
                user.isAdmin = true
                try transaction.create(user, request: request)
                try transaction.setProperty(.firstUserID, to: user.id)
            }
            guard let user = try transaction.property(.firstUserID).flatMap(transaction.user(id:)), !user.isDisabled,
                try !transaction.hasCredentials(of: .webauthn), try !transaction.hasCredentials(of: .uaf)
            else { return nil }
            return try Invitations(services).invite(user.id, request: request, in: transaction)["link"]?.string
        }
    }
}
