struct Invitations: Flow {
    /// In a bearer token, the code that was delivered separately follows this.
    private static let codeSeparator: Unicode.Scalar = "~"
    private static let maximumWrongCodes: Int64 = 5
    private static let used = EnrolmentAuthority.refusal("used", "the invitation has been used already")

    let services: Services

    /// Returns `invitation_id`, `token`, `link`, `expires_at`, and with `withCode` the `code`. Only hashes are stored.
    func invite(
        _ userID: String, reason: String = "invitation", lifetime: Int64? = nil, clientID: String? = nil,
        withCode: Bool = false, terms: Invitation.Terms = .init(), request: Request, in transaction: Transaction
    ) throws -> JSON.Object {
        let token = Random.token()
        let code = withCode ? TypedCode.userCode.generate() : nil
        let expiresAt = request.now + (lifetime ?? settings.lifetimes.invitation)
        var invitation = Invitation(tokenHash: token.bytes.sha256, userID: userID, reason: reason, expiresAt: expiresAt)
        invitation.terms = terms
        (invitation.terms.clientID, invitation.terms.codeHash) = (clientID, code.map(hash))
        try transaction.insert(invitation)
        try transaction.insert(
            request.audit(
                .invitationCreated, user: userID,
                ["invitation_id": invitation.id, "reason": reason, "expires_at": expiresAt]))
        return JSON.Object([
            "invitation_id": invitation.id, "token": token, "link": link(to: invitation, token: token),
            "expires_at": expiresAt, "code": code,
        ])
    }

    func link(to invitation: Invitation, token: String) -> String {
        PhoneLink(origin: settings.site.linkOrigin, clientID: invitation.terms.clientID, token: token).text
    }

    /// Throws, with the reason, unless the invitation can still be used.
    func usable(_ token: String, at now: Int64, in transaction: Transaction) throws -> (Invitation, User) {
        guard let invitation = try transaction.invitation(tokenHash: token.bytes.sha256),
            let user = try transaction.user(id: invitation.userID)
        else { throw EnrolmentAuthority.refusal("unknown", "the invitation is not known") }
        guard !invitation.isUsed else { throw Self.used }
        // A thief's invitation must not outlive the revocation of the stolen phone that made it.
        let hasLostInviter = try invitation.terms.inviterID.map { try transaction.credential(id: $0) == nil } ?? false
        // Nor must an admin keep a way into other accounts after losing the role.
        let admin = try invitation.terms.adminID.flatMap(transaction.user(id:))
        let hasLostAdmin = invitation.terms.adminID != nil && (admin?.isAdmin != true || admin?.isDisabled != false)
        guard !invitation.isCancelled, !hasLostInviter, !hasLostAdmin else {
            throw EnrolmentAuthority.refusal("cancelled", "the invitation has been cancelled")
        }
        guard now < invitation.expiresAt else {
            throw EnrolmentAuthority.refusal("expired", "the invitation has expired")
        }
        return (invitation, user)
    }

    /// `bearer` is the token, or the token, a tilde and the code.
    func authority(for bearer: String, request: Request) async throws -> EnrolmentAuthority {
        let parts = bearer.split(atByte: Self.codeSeparator, limit: 1)
        return try await authority(token: parts.first ?? "", code: parts.dropFirst().first, request: request)
    }

    func authority(token: String, code: String?, request: Request) async throws -> EnrolmentAuthority {
        let (invitation, user) = try await database.read { try usable(token, at: request.now, in: $0) }
        if invitation.terms.codeHash != nil { try await check(code, token: token, request: request) }
        var authority = EnrolmentAuthority(
            user: user, basis: invitation.reason, fingerprint: "invitation " + invitation.tokenHash.base64URL
        ) { transaction in
            _ = try usable(token, at: request.now, in: transaction)
            guard try transaction.useInvitation(tokenHash: invitation.tokenHash, at: request.now) else {
                throw Self.used
            }
        }
        authority.sequels = [{ try apply(invitation.terms, to: $0, request: request, in: $1) }]
        return authority
    }

    private func apply(
        _ terms: Invitation.Terms, to credential: Credential, request: Request, in transaction: Transaction
    ) throws {
        try terms.checkIsFor(clientID: credential.clientID)
        guard let old = terms.replacedDeviceID, credential.deviceID != old else { return }
        try transaction.revoke(
            deviceID: old, for: credential.userID, by: .replacement, at: request.now, request: request)
    }

    /// Even a right code is compared in a write, so that guesses sent at once are still counted one by one.
    private func check(_ code: String?, token: String, request: Request) async throws {
        guard let code, (1...100).contains(code.utf8.count) else {
            throw EnrolmentAuthority.refusal("code_required", "the invitation needs the code that came separately")
        }
        let typed = hash(code)
        try await database.write { transaction in
            var (invitation, _) = try usable(token, at: request.now, in: transaction)
            // Unless it wrote the row too, PostgreSQL could order it before any number of wrong guesses.
            guard !typed.isSameSecret(as: invitation.terms.codeHash ?? []) else {
                return try transaction.update(invitation)
            }
            invitation.wrongCodes += 1
            let left = Self.maximumWrongCodes - invitation.wrongCodes
            invitation.isCancelled = left <= 0
            try transaction.update(invitation)
            try transaction.insert(
                request.audit(
                    .invitationCodeRefused, user: invitation.userID,
                    ["invitation_id": invitation.id, "attempts_left": left]))
            throw AfterCommit(
                EnrolmentAuthority.refusal("wrong_code", "the code is wrong").adding(["attempts_left": left]))
        }
    }

    private func hash(_ code: String) -> [UInt8] { TypedCode.userCode.hash(code, tagger: services.tagger) }
}

extension AuditEvent {
    static let invitationCodeRefused = Self("invitation.code_refused")
}

extension Invitation {
    /// It cannot be turned back into the token.
    var id: String { tokenHash.hex }
}

extension Invitation.Terms {
    /// A passkey has no client, and passes.
    func checkIsFor(clientID other: String?) throws {
        guard let clientID, let other, clientID != other else { return }
        throw Refusal(403, "unauthorized_client", "the invitation is for another app")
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
            try transaction.cancelInvitations(userID: user.id)
            return try Invitations(services).invite(user.id, request: request, in: transaction)["link"]?.string
        }
    }
}
