import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport
import LatchkeyVerify

/// How a phone answers a sign-in or an approval.
struct PhoneAnswers: Sendable {
    let policy: PhonePolicy
    let parties: UAFParties
    let signIn: UAFSignIn
    let macs: ApprovalMACs
    let messages: PhoneMessages
    let sealer: Sealer
    let database: any Database

    func open(_ reference: OpenOperation.Reference, _ call: PhoneCall) async throws -> PhoneOperation {
        try await commit(reference, call) { open, commit in
            try open.take(in: commit)
            return messages.operation(open, at: call.now)
        }
    }

    /// Returns the UAF request.
    func begin(_ reference: OpenOperation.Reference, _ call: PhoneCall) async throws -> String {
        let (ticket, keys) = try await commit(reference, call) { open, commit in
            let signer = try open.signer(
                userID: call.parameters.optional("user_id", .identifier), policy: policy, at: call.now)
            let challenge = try challenge(for: open, signer: signer.user, call, in: commit)
            try open.take(in: commit)
            return (PhoneTicket(challenge, subject: open.operation.id, userID: signer.user.id, for: call), signer.keys)
        }
        return try parties.party(for: call.caller.client).authenticationRequest(
            ticket.challenge, keys: keys.map(UAFKey.init), serverData: sealer.seal(ticket, at: call.now))
    }

    func finish(_ reference: OpenOperation.Reference, _ call: PhoneCall) async throws -> PendingOperation.State {
        let find: Work<PendingOperation> = {
            try OpenOperation(reference, on: call.device(in: $0), sender: call.caller, in: $0).operation
        }
        let operation = try await database.read(find)
        let (response, ticket, unspent) = try PhoneTicket.presented(in: call, subject: operation.id, sealer: sealer)
        var caller = call.caller
        caller.context.operation = (operation.kind, operation.id)

        let outcome: UAFSignIn.Outcome
        do {
            outcome = try await signIn.verify(
                response, for: ticket.challenge, expecting: ExpectedUser(id: ticket.userID), unspent: unspent,
                caller: caller, request: call.request)
        } catch {
            // Another answer may have won meanwhile, and that is the better explanation.
            _ = try await database.read(find)
            throw error
        }
        let evidence = AppEvidence(
            finalChallenge: response.finalChallenge.encoded, assertion: outcome.assertions.first?.assertion ?? [],
            publicKey: outcome.key.credential.publicKey,
            attestation: outcome.key.details.binding.instanceID == nil ? nil : caller.instance?.level)

        return try await commit(reference, call) { open, commit in
            try open.approve(
                by: outcome.signIn, answering: unspent, signed: SignedAnswer(.app(evidence), macs: macs),
                policy: policy, in: commit)
            return .approved
        }
    }

    func deny(_ reference: OpenOperation.Reference, _ call: PhoneCall) async throws -> PendingOperation.State {
        try await commit(reference, call) { open, commit in
            try open.deny(reason: call.parameters.denialReason(), in: commit)
            return .denied
        }
    }

    private func commit<Value: Sendable>(
        _ reference: OpenOperation.Reference, _ call: PhoneCall,
        _ body: @escaping @Sendable (OpenOperation, Commit<Caller>) throws -> Value
    ) async throws -> Value {
        try await database.commit(asPhone: call) { device, commit in
            try body(OpenOperation(reference, on: device, sender: call.caller, in: commit.transaction), commit)
        }
    }

    /// What the user's key is to sign.
    private func challenge(for open: OpenOperation, signer: User, _ call: PhoneCall, in commit: Commit<Caller>) throws
        -> UAFChallenge
    {
        switch open.operation.subject {
        case .approval(let request):
            // The challenge follows from the request's random ID, so one assertion cannot stand in two receipts.
            return try UAFChallenge(
                .authentication, value: ApprovalReceipt.challenge(requestID: open.operation.id),
                transactions: [
                    UAFTransaction(statement: ApprovalStatement(showing: request.text, fields: request.fields))
                ])
        case .signIn(let request):
            let typed = try call.parameters.require("number", .characters(1...20))
            try open.check(number: typed, of: request, by: signer, in: commit)
            return try .confirmation(of: [UAFTransaction(text: "Sign in with the number " + request.number)])
        }
    }
}
