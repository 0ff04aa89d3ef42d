/// A sign-in or an approval that one phone can answer now, with the accounts and keys that it can answer with.
struct OpenPrompt: Sendable {
    var prompt: Prompt
    let phone: Phone
    let operation: PhoneOperation
    private let signers: [(user: User, keys: [Credential])]

    /// Finds what the call names. The first phone to present a QR code's token takes it, once `prompt` is stored.
    init(namedIn call: PhoneCall, on phone: Phone, settings: Settings, in transaction: Transaction) throws {
        var found: Prompt?
        if let token = try call.token() {
            found = try transaction.prompt(tokenHash: token.bytes.sha256)
            guard found?.deviceID ?? phone.deviceID == phone.deviceID else { throw PhoneRefusal.alreadyUsed }
            found?.deviceID = phone.deviceID
        } else if let named = try transaction.prompt(id: call.parameters.require("id", .identifier)) {
            let isUsers =
                try named.userID.flatMap { try transaction.tiedAt(deviceID: phone.deviceID, userID: $0) } != nil
            // Once it is answered, `deviceID` is the winner's, and the user's other phones should learn that they lost.
            let isForAny = named.deviceID == nil || named.state != .waiting
            found = named.deviceID == phone.deviceID || (isUsers && isForAny) ? named : nil
        }
        guard let found else { throw PhoneRefusal.notFound }
        try self.init(found, on: phone, call, settings: settings, in: transaction)
    }

    init(_ prompt: Prompt, on phone: Phone, _ call: PhoneCall, settings: Settings, in transaction: Transaction) throws {
        guard prompt.state == .waiting else {
            throw [.cancelled, .deviceRevoked].contains(prompt.state)
                ? PhoneRefusal.cancelled : PhoneRefusal.alreadyUsed
        }
        guard call.now < prompt.deadline else { throw PhoneRefusal.expired }
        self.prompt = prompt
        self.phone = phone
        let userIDs = try prompt.userID.map { [$0] } ?? transaction.userIDs(deviceID: phone.deviceID)
        signers = try userIDs.compactMap(transaction.user(id:)).filter { !$0.isDisabled }.map { user in
            (user, try transaction.keys(of: user.id, on: phone.deviceID).filter { $0.isUAFKey(usableBy: call.caller) })
        }.filter { !$0.keys.isEmpty }
        guard !signers.isEmpty else { throw PhoneRefusal.notEnrolled }
        var operation = try PhoneOperation(
            prompt.kind, serviceName: settings.brand.name, accounts: signers.map { try $0.user.account(keys: $0.keys) })
        (operation.id, operation.secondsLeft) = (prompt.id, prompt.deadline - call.now)
        try prompt.kind == .approval
            ? ApprovalRequest(json: prompt.request).describe(in: &operation, settings: settings)
            : SignInRequest(json: prompt.request).describe(in: &operation)
        self.operation = operation
    }

    /// The keys that may sign for this account, or for the only one. There is at least one.
    func keys(of userID: String?, settings: PhoneSettings, at now: Int64) throws -> (userID: String, keys: [Credential])
    {
        guard userID != nil || signers.count == 1 else {
            throw MalformedInput("\"user_id\" must name one of the accounts")
        }
        guard let signer = signers.first(where: { $0.user.id.isSameBytes(as: userID ?? $0.user.id) }) else {
            throw PhoneRefusal.notEnrolled
        }
        return (signer.user.id, try settings.fit(signer.keys, for: prompt.kind, at: now))
    }
}

extension PhoneSettings {
    /// Those of a user's keys that may answer this kind of operation. Throws the reason if there is none.
    func fit(_ keys: [Credential], for kind: PhoneOperation.Kind, at now: Int64) throws -> [Credential] {
        let attested = keys.filter { accepts(instanceID: $0.instanceID) }
        guard let oldest = attested.map(\.createdAt).min() else { throw PhoneRefusal.attestationRequired }
        // Without a waiting time, a node whose clock is behind must not find a key too new.
        guard kind == .approval, waitingTime > 0 else { return attested }
        guard oldest + waitingTime <= now else {
            throw Refusal(403, "device_too_new", "the device was enrolled too recently to approve")
                .adding(["retry_after": oldest + waitingTime - now])
        }
        return attested.filter { $0.createdAt + waitingTime <= now }
    }
}
