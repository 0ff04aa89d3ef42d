/// How a phone answers a sign-in or an approval. Each step looks the operation up again in its own transaction, so the
/// first answer wins, and a revocation counts at once.
struct PromptAnswers: Flow {
    let services: Services

    func open(_ call: PhoneCall) async throws -> PhoneOperation {
        try await changing(call) { open, _ in open.operation }
    }

    /// Returns the UAF request.
    func begin(_ call: PhoneCall) async throws -> String {
        let (ticket, keys) = try await changing(call) { open, transaction in
            let (userID, keys) = try open.keys(
                of: call.parameters.optional("user_id", .identifier), settings: settings.phone, at: call.now)
            let challenge =
                open.prompt.kind == .approval
                ? try ApprovalRequest(json: open.prompt.request).challenge(id: open.prompt.id)
                : try checkNumber(of: open, userID: userID, call, in: transaction)
            return (PhoneTicket(challenge, subject: open.prompt.id, userID: userID, for: call), keys)
        }
        return try UAFParties(services).party(for: call.caller.client).authenticationRequest(
            ticket.challenge, keys: keys.map { try $0.uafKey() }, serverData: services.sealer.seal(ticket, at: call.now)
        )
    }

    func finish(_ call: PhoneCall) async throws -> Prompt.State {
        let find = { @Sendable (transaction: Transaction) in
            try OpenPrompt(namedIn: call, on: call.phone(in: transaction), settings: settings, in: transaction).prompt
        }
        let prompt = try await database.read(find)
        let (response, ticket, unspent) = try PhoneTicket.presented(in: call, subject: prompt.id, services: services)
        var request = call.request
        request.auditDetails = JSON.Object(["for": prompt.kind.rawValue, "operation_id": prompt.id])
        let outcome: UAFSignIn.Outcome
        do {
            outcome = try await UAFSignIn(services).verify(
                response, for: ticket.challenge, addressee: .init(userID: ticket.userID), unspent: unspent,
                caller: call.caller, request: request)
        } catch {
            // Another answer may have won meanwhile, and that is the better explanation.
            _ = try await database.read(find)
            throw error
        }
        return try await changing(call) { open, transaction in
            let allowed = try open.keys(of: ticket.userID, settings: settings.phone, at: call.now).keys.map(\.id)
            guard outcome.assertions.allSatisfy({ allowed.contains($0.key.name.credentialID) }) else {
                throw UAFRefusal(.unauthorized, "the key is not one that the request named")
            }
            try unspent.spend(in: transaction)
            try outcome.signIn.commit(transaction)
            var proven = outcome.signIn.authentication
            // However good the key, a phishing page could have relayed the question.
            proven.strength = .crossDevice
            (open.prompt.userID, open.prompt.authentication) = (ticket.userID, proven)
            if open.prompt.kind == .approval {
                open.prompt.evidence = evidence(of: outcome, in: response, caller: call.caller)
            }
            return try conclude(&open, as: .approved, call, in: transaction)
        }
    }

    func deny(_ call: PhoneCall) async throws -> Prompt.State {
        try await changing(call) { try conclude(&$0, as: .denied, call, in: $1) }
    }

    private func changing<Value: Sendable>(
        _ call: PhoneCall, _ body: @escaping @Sendable (inout OpenPrompt, Transaction) throws -> Value
    ) async throws -> Value {
        try await database.write { transaction in
            var open = try OpenPrompt(
                namedIn: call, on: call.admit(in: transaction), settings: settings, in: transaction)
            let value = try body(&open, transaction)
            try transaction.update(open.prompt)
            return value
        }
    }

    /// There is one try. The right number goes into the text that the key signs.
    private func checkNumber(of open: OpenPrompt, userID: String, _ call: PhoneCall, in transaction: Transaction) throws
        -> UAFChallenge
    {
        let typed = try call.parameters.require("number", .characters(1...20)).trimmed
        let number = try SignInRequest(json: open.prompt.request).number
        guard typed.bytes.isSameSecret(as: number.bytes) else {
            var failed = open
            failed.prompt.userID = userID
            _ = try conclude(&failed, as: .wrongNumber, call, in: transaction)
            try transaction.update(failed.prompt)
            throw AfterCommit(Refusal(400, "wrong_number", "the number is wrong, so the sign-in has ended"))
        }
        return try .confirmation(of: [UAFTransaction(text: "Sign in with the number " + number)])
    }

    private func conclude(
        _ open: inout OpenPrompt, as state: Prompt.State, _ call: PhoneCall, in transaction: Transaction
    )
        throws -> Prompt.State
    {
        (open.prompt.state, open.prompt.deviceID) = (state, open.phone.deviceID)
        try transaction.insert(call.request.audit(open.prompt, state.rawValue))
        return state
    }

    private func evidence(of outcome: UAFSignIn.Outcome, in response: UAFResponse, caller: Caller) -> JSON.Object {
        let level = outcome.credential.instanceID == nil ? nil : caller.instance?.level.rawValue
        return JSON.Object([
            "fc_params": response.finalChallenge.encoded, "assertion": outcome.assertions.first?.assertion.base64URL,
            "public_key": outcome.credential.publicKey.base64URL, "attestation": level ?? "none",
        ])
    }
}

extension Request {
    /// The record of an event such as `approval.denied` or `phone_signin.wrong_number`. It never holds the text.
    func audit(_ prompt: Prompt, _ happening: String) -> AuditRecord {
        audit(
            AuditEvent((prompt.kind == .approval ? "approval." : "phone_signin.") + happening), user: prompt.userID,
            client: prompt.request["client_id"]?.string, ["operation_id": prompt.id, "device_id": prompt.deviceID])
    }
}
