/// A fresh request that a device key has signed, from one of the operator's own apps.
struct PhoneCall: Sendable {
    /// Longer than a nonce is accepted.
    private static let replayWindow: Int64 = 480

    let request: Request
    let signed: PhoneRequest
    var caller: Caller

    init(_ request: Request, step: PhoneRequest.Step, services: Services) async throws {
        guard request.headers.mediaType == PhoneRequest.mediaType else {
            throw MalformedInput("the body must be \(PhoneRequest.mediaType)")
        }
        self.request = request
        signed = try PhoneRequest(verifying: request.body, step: step, issuer: services.issuer)
        let nonces = DPoPNonces(services)
        guard nonces.isFresh(signed.nonce, at: request.now) else {
            throw Refusal(400, PhoneRequest.nonceDemand, "sign the request again, with this nonce")
                .adding(["nonce": nonces.current(at: request.now)])
        }
        // A phone gets no tokens here, so it needs no DPoP proof.
        caller = try await ClientAuthentication(services)
            .callerSeekingTokens(request, form: [:], knownID: signed.clientID, needsProofNow: false)
        guard caller.client.isFirstParty else {
            throw Refusal(403, "unauthorized_client", "only a first-party client may act as the user's phone")
        }
    }

    var parameters: JSON.Object { signed.parameters }
    var keyThumbprint: String { signed.key.thumbprint }
    var now: Int64 { request.now }

    /// Call this in the transaction that gives the request its effect.
    func spend(in transaction: Transaction) throws {
        let once = SingleUse("phone request", keyThumbprint, signed.id, expiresAt: now + Self.replayWindow)
        try Proof(singleUse: once, ifReplayed: PhoneRefusal.replayed).spend(in: transaction)
        try caller.spendProofs(in: transaction)
    }

    /// Nil for a key that has never enrolled. Throws for one that may no longer be used.
    func phoneIfKnown(in transaction: Transaction) throws -> Phone? {
        guard let phone = try transaction.phone(keyThumbprint: keyThumbprint) else { return nil }
        guard try transaction.isLive(deviceID: phone.deviceID), phone.clientID == caller.client.id else {
            throw PhoneRefusal.deviceRevoked
        }
        // Attestation may be out of reach for a while, and that must not make the app delete its keys.
        guard phone.instanceID == nil || caller.instance != nil else { throw PhoneRefusal.attestationRequired }
        guard caller.isInstance(phone.instanceID) else { throw PhoneRefusal.deviceRevoked }
        return phone
    }

    func phone(in transaction: Transaction) throws -> Phone {
        guard let phone = try phoneIfKnown(in: transaction) else { throw PhoneRefusal.unknownDevice }
        return phone
    }

    /// Spends the request of an enrolled phone, and returns that phone.
    func admit(in transaction: Transaction) throws -> Phone {
        let phone = try phone(in: transaction)
        try spend(in: transaction)
        try transaction.markSeen(deviceID: phone.deviceID, at: now)
        // A replay must be refused before it can count against the phone's rate.
        try transaction.settle()
        return phone
    }

    func token() throws -> String? { try parameters.optional("token", .characters(1...512)) }

    /// Whether it names a sign-in or an approval, and not an enrolment.
    func namesPrompt() throws -> Bool {
        let (token, id) = try (token(), parameters.optional("id", .identifier))
        guard token == nil || id == nil else { throw MalformedInput("send \"token\" or \"id\", and not both") }
        return id != nil || token?.utf8.starts(with: PhoneSignIn.tokenPrefix.utf8) == true
    }
}
