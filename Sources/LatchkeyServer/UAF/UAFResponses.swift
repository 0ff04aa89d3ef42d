/// `POST /uaf/response`: answers a `SendUAFResponse`.
struct UAFResponses: Flow {
    private static let confirmationType = "uaf-confirmation+jwt"

    let services: Services

    func answer(_ body: JSON.Object, _ request: Request) async throws -> any JSONRepresentable {
        let context = try UAFContext(in: body)
        let response = try UAFResponse(parsing: body.require("uafResponse", .string))
        guard let sealed = services.sealer.openEvenIfExpired(UAFTicket.self, from: response.serverData ?? ""),
            sealed.value.challenge.operation == response.operation
        else { throw UAFRefusal.staleChallenge }
        let unspent = Proof(singleUse: sealed.singleUse, ifReplayed: UAFRefusal.staleChallenge)
        return try await response.operation == .registration
            ? register(response, sealed, unspent: unspent, context: context, request)
            : signIn(response, sealed, unspent: unspent, context: context, request)
    }

    private func register(
        _ response: UAFResponse, _ sealed: Unsealed<UAFTicket>, unspent: Proof, context: UAFContext, _ request: Request
    ) async throws -> UAFServerResponse {
        // Before the authority, which a first delivery has spent: on 1401 the client would delete a registered key.
        func checkFresh() async throws {
            guard request.now < sealed.expiresAt, try await !database.read({ try $0.isSpent(unspent.singleUse) }) else {
                throw UAFRefusal.staleChallenge
            }
        }
        try await checkFresh()
        let ticket = sealed.value
        do {
            let (caller, authority) = try await uafEnroller(request, context: context, knownID: ticket.clientID)
            try ticket.checkBindings(to: caller)
            guard ticket.authority == authority.fingerprint, ticket.addressee.userID == authority.user.id else {
                throw UAFRefusal(.unauthorized, "the request was given under another authority")
            }
            let enrolment = UAFEnrolment(services)
            let credentials = try await enrolment.verify(
                response, for: ticket.challenge, authority: authority, caller: caller, request: request)
            try await database.write { transaction in
                try unspent.spend(in: transaction)
                try caller.spendProofs(in: transaction)
                try enrolment.add(credentials, under: authority, request: request, in: transaction)
            }
        } catch {
            // A delivery of the same response may have won while this one was being checked.
            try await checkFresh()
            throw error
        }
        return UAFServerResponse(status: .ok, reason: "the key is registered")
    }

    private func signIn(
        _ response: UAFResponse, _ sealed: Unsealed<UAFTicket>, unspent: Proof, context: UAFContext, _ request: Request
    ) async throws -> UAFServerResponse {
        let ticket = sealed.value
        let caller = try await ClientAuthentication(services)
            .callerSeekingTokens(request, form: context.form, knownID: ticket.clientID)
        try caller.checkMayUseUAFSignIn()
        try ticket.checkBindings(to: caller)
        guard request.now < sealed.expiresAt else {
            throw try await expiry(of: ticket, caller: caller, at: request.now)
        }
        let outcome = try await UAFSignIn(services).verify(
            response, for: ticket.challenge, addressee: ticket.addressee, unspent: unspent, caller: caller,
            request: request)
        let proven = outcome.signIn.authentication
        guard let reported = ticket.codeRequest.map({ $0.satisfied(by: proven) }) ?? .some(proven) else {
            throw UAFRefusal(.unacceptableAuthenticator, AuthorizationRequest.unmetStrength.description)
        }
        let issuer = TokenIssuer(services)
        let permissions = try ticket.permissions.narrowed(by: [:], for: caller.client, issuer: services.issuer)
        let started = try await database.write { transaction -> (grant: Grant, user: User)? in
            try unspent.spend(in: transaction)
            try caller.spendProofs(in: transaction)
            try outcome.signIn.commit(transaction)
            // A confirmed transaction is an approval, whichever route it came by.
            if !ticket.challenge.transactionHashes.isEmpty,
                let key = try transaction.credential(id: proven.credentialID)
            {
                _ = try settings.phone.fit([key], for: .approval, at: request.now)
            }
            guard caller.client.isFirstParty, ticket.codeRequest == nil else { return nil }
            return try issuer.startGrant(permissions, for: proven, caller: caller, request: request, in: transaction)
        }
        var verdict = UAFServerResponse(status: .ok, reason: "the user is authenticated")
        if let (grant, user) = started {
            let tokens = try issuer.tokens(
                for: grant, user: user, permissions, nonce: ticket.nonce, caller: caller, at: request.now)
            verdict.additionalTokens = [("OAUTH2", "access_token"), ("OPENID_CONNECT", "id_token")].compactMap {
                type, name in
                tokens[name]?.string.map { UAFServerResponse.Token(type: type, value: $0) }
            }
        }
        if let asked = ticket.codeRequest {
            (verdict.location, verdict.postData) = try destination(
                of: asked, posting: ticket.postsCode, reported, request)
        }
        if caller.client.isFirstParty, !ticket.challenge.transactionHashes.isEmpty {
            let statement = try confirmation(of: outcome, id: sealed.id, caller: caller, at: request.now)
            verdict.additionalTokens.append(UAFServerResponse.Token(type: "JWT", value: statement))
        }
        return verdict
    }

    /// A plain sign-in is offered again. A transaction is not sealed, so it has to come back as `previousRequest`.
    private func expiry(of ticket: UAFTicket, caller: Caller, at now: Int64) async throws -> UAFRefusal {
        var (refusal, fresh) = (UAFRefusal.staleChallenge, ticket)
        guard ticket.challenge.transactionHashes.isEmpty, ticket.addressee.userID == nil else { return refusal }
        fresh.challenge = .authentication()
        refusal.newRequest = try await UAFRequests(services).authenticationRequest(for: fresh, caller: caller, at: now)
        return refusal
    }

    private func destination(
        of asked: AuthorizationRequest, posting: Bool, _ signIn: Authentication, _ request: Request
    )
        throws -> (location: String?, postData: String?)
    {
        guard let redirect = asked.redirect else { return (nil, nil) }
        let code = AuthorizationCode(for: asked, redirectURI: redirect.uri, authentication: signIn)
        let fields: Form = [
            "code": try services.sealer.seal(code, at: request.now), "state": redirect.state, "iss": services.issuer,
        ]
        return posting ? (redirect.uri, fields.encoded) : (fields.appended(to: redirect.uri), nil)
    }

    /// The app chose the transaction, so a back end must compare this hash with that of what it is about to do.
    private func confirmation(of outcome: UAFSignIn.Outcome, id: String, caller: Caller, at now: Int64) throws -> String
    {
        let hashes = try Set(
            outcome.assertions.map { try UAFAssertion(decoding: $0.assertion).transactionHash.base64URL })
        let claims = JSON.Object([
            "iss": services.issuer, "aud": caller.client.id, "sub": outcome.credential.userID, "jti": id, "iat": now,
            "exp": now + UAFTicket.lifetime, "transaction_hashes": hashes.sorted(),
        ])
        return try services.signingKeys.sign(claims, type: Self.confirmationType, at: now)
    }
}
