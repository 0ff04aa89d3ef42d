/// `POST /uaf/request`: answers a `GetUAFRequest`.
struct UAFRequests: Flow {
    /// How long after its expiry a request can still be renewed.
    private static let renewalSeconds: Int64 = 3600

    let services: Services

    func answer(_ body: JSON.Object, _ request: Request) async throws -> any JSONRepresentable {
        let context = try UAFContext(in: body)
        // A context says all that is needed, so the previous request counts only where there is none.
        let previousText = try body.optional("previousRequest", .characters(1...JSON.maximumUAFByteCount))
        let previous =
            try context.form["client_id"] == nil ? previousText.map { try renewal(of: $0, at: request.now) } : nil
        let operation = try body.optional("op", .uafOperation) ?? previous?.challenge.operation
        guard let operation, operation == previous?.challenge.operation ?? operation else {
            throw MalformedInput("\"op\" is missing, or is not that of the previous request")
        }
        guard previous != nil || context.form["client_id"] != nil else {
            throw MalformedInput("\"context\" must name a client_id")
        }
        let message =
            operation == .authentication
            ? try await authentication(context, renewing: previous, request)
            : try await change(operation, context, knownID: previous?.clientID, request)
        return UAFReturnedRequest(
            status: .ok, request: message, operation: operation,
            lifetimeMillis: operation == .deregistration ? nil : UAFTicket.lifetime * 1000)
    }

    func authenticationRequest(for ticket: UAFTicket, caller: Caller, at now: Int64) async throws -> String {
        try await UAFSignIn(services).request(
            ticket.challenge, for: ticket.addressee, caller: caller, serverData: ticket.serverData(services, at: now))
    }

    private func change(_ operation: UAFOperation, _ context: UAFContext, knownID: String?, _ request: Request)
        async throws -> String
    {
        let (caller, authority) = try await uafEnroller(request, context: context, knownID: knownID)
        guard operation == .registration else {
            return try await UAFEnrolment(services)
                .deregister(context.keyChoice(), under: authority, caller: caller, request: request)
        }
        try await spendProofsAlone(of: caller, at: request.now)
        var ticket = UAFTicket(.registration(), for: caller)
        (ticket.authority, ticket.addressee.userID) = (authority.fingerprint, authority.user.id)
        return try await UAFEnrolment(services).request(
            ticket.challenge, for: authority.user, caller: caller,
            serverData: ticket.serverData(services, at: request.now))
    }

    private func authentication(_ context: UAFContext, renewing previous: UAFTicket?, _ request: Request) async throws
        -> String
    {
        let caller = try await ClientAuthentication(services)
            .callerSeekingTokens(request, form: context.form, knownID: previous?.clientID, needsProofNow: false)
        try caller.checkMayUseUAFSignIn()
        try previous?.checkBindings(to: caller)
        let ticket = if let previous { previous } else { try await ticket(for: context, caller: caller, request) }
        try await spendProofsAlone(of: caller, at: request.now)
        return try await authenticationRequest(for: ticket, caller: caller, at: request.now)
    }

    private func ticket(for context: UAFContext, caller: Caller, _ request: Request) async throws -> UAFTicket {
        let renderings = try context.renderings()
        var ticket = UAFTicket(try renderings.isEmpty ? .authentication() : .confirmation(of: renderings), for: caller)
        ticket.addressee.hint = context.username.map(UAFSignIn.Addressee.hint)
        var form = context.form
        ticket.addressee.userID = try form["id_token_hint"].map {
            try IDTokenHint($0, for: caller.client.id, services: services).userID
        }
        guard form["redirect_uri"] != nil else {
            ticket.permissions = try Permissions(requestedIn: form, by: caller.client, settings: settings)
            ticket.permissions.scopes.removeAll { $0 == "offline_access" }
            ticket.nonce = form["nonce"]
            return ticket
        }
        guard caller.client.isFirstParty else { throw UAFRefusal(.forbidden, "only a first-party client gets a code") }
        ticket.postsCode = form["response_mode"] == "form_post"
        if ticket.postsCode { form["response_mode"] = nil }
        form["response_type"] = form["response_type"] ?? "code"
        let redirect = try await Redirect.registered(in: form, for: caller.client, request: request, services: services)
        ticket.codeRequest = try AuthorizationRequest(
            form: form, client: caller.client, redirect: redirect, caller: caller, services: services)
        guard ticket.codeRequest?.prompts.contains(where: ["none", "consent"].contains) == false else {
            throw MalformedInput("UAF always asks the user, and has no consent page")
        }
        return ticket
    }

    /// The previous request's ticket, with a new challenge for the same transaction.
    private func renewal(of message: String, at now: Int64) throws -> UAFTicket {
        guard let previous = try UAFRequest(message: message),
            let sealed = services.sealer.openEvenIfExpired(UAFTicket.self, from: previous.header.serverData ?? "")
        else { throw UAFRefusal(.requestInvalid, "the previous request is not one of this server's") }
        guard now < sealed.expiresAt + Self.renewalSeconds else {
            throw UAFRefusal(.requestTimeout, "the previous request is too old to renew; send a context")
        }
        var ticket = sealed.value
        guard ticket.challenge.operation == .authentication else { return ticket }
        guard case .authentication(_, let renderings, _) = previous.body,
            renderings.map(\.content.sha256) == ticket.challenge.transactionHashes
        else { throw UAFRefusal(.requestInvalid, "the previous request has been changed") }
        // Only the content is sealed, so the rest of each rendering is worked out from it again.
        let checked = try renderings.map { rendering in
            try (try? UAFTransaction(png: rendering.content))
                ?? UAFTransaction(text: String(decoding: rendering.content, as: UTF8.self))
        }
        ticket.challenge = try checked.isEmpty ? .authentication() : .confirmation(of: checked)
        return ticket
    }
}

extension Caller {
    func checkMayUseUAFSignIn() throws {
        try require(.authorizationCode)
        guard client.allowsNativeSignIn else { throw UAFRefusal(.forbidden, "this client must sign in by the browser") }
    }
}
