struct CodeGrant: Flow {
    private struct UsedOrExpired: Error {}

    let services: Services

    func redeem(_ form: Form, caller: Caller, request: Request) async throws -> JSON.Object {
        // An expired code is opened too, so that a late second use still ends what the first one bought.
        guard let sealed = services.sealer.openEvenIfExpired(AuthorizationCode.self, from: try form.require("code")),
            sealed.value.clientID == caller.client.id
        else { throw Refusal.invalidGrant("the code is unknown, or was issued to another client") }
        let code = sealed.value
        // These come before the check for a second use, so that someone who only saw the code cannot end the grant.
        try checkRedirect(form["redirect_uri"], against: code)
        try PKCE.verify(form["code_verifier"], against: code.codeChallenge)
        guard caller.holds(key: code.keyThumbprint) else {
            throw Refusal.invalidGrant("the code is bound to another DPoP key")
        }
        guard caller.isInstance(code.instanceID) else {
            throw Refusal.invalidGrant("the code is bound to another app instance")
        }
        let targets = form.all("resource").reduce(into: [:] as Form) { $0.append("resource", $1) }
        let permissions = try code.permissions.narrowed(by: targets, for: caller.client, issuer: services.issuer)
        do {
            guard request.now < sealed.expiresAt else { throw UsedOrExpired() }
            let (grant, user) = try await startGrant(for: sealed, caller: caller, request: request)
            return try TokenIssuer(services).tokens(
                for: grant, user: user, permissions, nonce: code.nonce, caller: caller, at: request.now)
        } catch is UsedOrExpired {
            try await database.write { transaction in
                try caller.spendProofs(in: transaction)
                guard let bought = try transaction.grant(id: sealed.id, at: request.now) else { return }
                try transaction.end(bought, because: "code_reused", request: request)
            }
            throw Refusal.invalidGrant("the code has expired or been used; a second use ends what the first one bought")
        }
    }

    private func startGrant(for sealed: Unsealed<AuthorizationCode>, caller: Caller, request: Request) async throws
        -> (grant: Grant, user: User)
    {
        try await database.write { transaction in
            let code = sealed.value
            try caller.spendProofs(in: transaction)
            try transaction.spend(sealed.singleUse, orThrow: UsedOrExpired())
            // The cookie is on the app's device, and must not outlive it.
            if let session = code.sessionID, let device = caller.instance?.deviceID,
                try !transaction.tie(sessionID: session, toDevice: device)
            {
                throw Refusal.invalidGrant("the browser's sign-in has ended")
            }
            return try TokenIssuer(services).startGrant(
                id: sealed.id, code.permissions, for: code.authentication, caller: caller, request: request,
                in: transaction)
        }
    }

    /// OAuth 2.1 lets a client that uses PKCE leave it out.
    private func checkRedirect(_ sent: String?, against code: AuthorizationCode) throws {
        guard let expected = code.redirectURI, sent != nil || code.codeChallenge == nil else { return }
        guard sent?.isSameBytes(as: expected) == true else {
            throw Refusal.invalidGrant("redirect_uri is not the one of the authorization request")
        }
    }
}
