/// UAF registration and deregistration, under an authority to change the account's credentials.
struct UAFEnrolment: Flow {
    let services: Services

    func request(_ challenge: UAFChallenge, for user: User, caller: Caller, serverData: String?) async throws -> String
    {
        guard !user.isDisabled else { throw UAFRefusal(.forbidden, "the account is disabled") }
        // An authenticator holds one key for an AppID and a username, so a new one would destroy another client's too.
        // A key of an earlier instance of this app is of no use any more, and does not stand in the way.
        let existing = try await database.read { try $0.credentials(userID: user.id) }
            .filter { $0.kind == .uaf && ($0.clientID != caller.client.id || $0.isUAFKey(usableBy: caller)) }
            .map { try $0.uafKey().name }
        return try UAFParties(services).party(for: caller.client)
            .registrationRequest(challenge, username: user.username, existingKeys: existing, serverData: serverData)
    }

    /// The credentials to pass to `add`.
    func verify(
        _ response: UAFResponse, for challenge: UAFChallenge, authority: EnrolmentAuthority, caller: Caller,
        request: Request
    ) async throws -> [Credential] {
        let known = try await database.read { try $0.uafCredentials(named: response.keyNames) }.map {
            try $0.uafKey().name
        }
        do {
            let verified = try await UAFParties(services).verifying(for: caller.client, request: request) {
                try $0.verifyRegistration(
                    response, for: challenge, owner: authority.user.id, knownKeys: known,
                    at: Date(unixSeconds: request.now))
            }
            // A stale status list must not vouch for hardware.
            if verified.contains(where: \.hasAndroidKeyAttestation) { _ = try services.trustData.freshStatusList() }
            return verified.map { Credential($0, enrolledBy: caller, at: request.now) }
        } catch let error as VerificationError {
            await services.recordFailure(
                request.audit(
                    .credentialRefused, user: authority.isNewUser ? nil : authority.user.id, client: caller.client.id,
                    ["kind": "uaf", "reason": error.code.rawValue, "detail": error.reason.excerpt]))
            throw error
        }
    }

    /// A policy may demand several keys at once. The first spends the authority for them all.
    func add(
        _ credentials: [Credential], under authority: EnrolmentAuthority, request: Request, in transaction: Transaction
    )
        throws
    {
        let spent = EnrolmentAuthority(
            user: authority.user, basis: authority.basis, fingerprint: authority.fingerprint, client: authority.client
        ) { _ in }
        for (index, credential) in credentials.enumerated() {
            try (index == 0 ? authority : spent).add(credential, request: request, in: transaction)
        }
    }

    /// Removes the user's keys of this client that `choice` selects, and returns the request that tells the device.
    func deregister(
        _ choice: UAFContext.KeyChoice, under authority: EnrolmentAuthority, caller: Caller, request: Request
    )
        async throws -> String
    {
        guard authority.basis != "recovery" else {
            throw UAFRefusal(.forbidden, "a recovery code allows only the adding of a credential")
        }
        let party = UAFParties(services).party(for: caller.client)
        return try await database.write { transaction in
            try caller.spendProofs(in: transaction)
            // An invitation is spent only by a registration. For a sign-in, this checks that it still holds.
            if authority.basis == "signin" { try authority.spend(transaction) }
            let names = try transaction.uafCredentials(userID: authority.user.id, clientID: caller.client.id)
                .map { try $0.uafKey().name }.filter(choice.selects)
            guard !names.isEmpty else { throw UAFRefusal(.notFound, "the user has no such key with this client") }
            for name in names {
                try transaction.removeCredential(
                    id: name.credentialID, userID: authority.user.id, by: authority.basis, request: request)
            }
            if caller.client.uaf.guardsLastKey {
                try transaction.requireWayIn(for: authority.user.id, unless: choice.confirm)
            }
            return try party.deregistrationRequest(names, scope: choice.scope)
        }
    }
}
