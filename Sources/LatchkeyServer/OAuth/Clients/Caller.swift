/// A client that has shown who it is as well as its type allows, with the single-use proofs that it did so by.
struct Caller: Sendable {
    let client: Client
    /// The key of the request's DPoP proof.
    var keyThumbprint: String?
    /// Nil without a client attestation.
    var instance: AttestedInstance?
    var proofs: [Proof] = []

    /// Call this in the transaction that gives the request its effect.
    func spendProofs(in transaction: Transaction) throws {
        try instance?.requireLive(in: transaction)
        for proof in proofs { try proof.spend(in: transaction) }
    }

    func require(_ grantType: GrantType) throws {
        guard client.grantTypes.contains(grantType) else {
            throw Refusal(400, "unauthorized_client", "the client's grant_types do not include \(grantType.rawValue)")
        }
    }

    /// Whether the request is signed by the key, if any, that some state was bound to.
    func holds(key bound: String?) -> Bool {
        bound == nil || bound == keyThumbprint
    }

    /// Whether the request comes from the app instance, if any, that some state was bound to.
    func isInstance(_ boundID: String?) -> Bool {
        boundID == nil || boundID == instance?.id
    }
}

/// A signed statement that may be accepted once, and what to say to its replay.
struct Proof: Sendable {
    let singleUse: SingleUse
    let ifReplayed: any Error

    func spend(in transaction: Transaction) throws {
        try transaction.spend(singleUse, orThrow: ifReplayed)
    }

    func requireUnspent(in transaction: Transaction) throws {
        try transaction.requireUnspent(singleUse, orThrow: ifReplayed)
    }
}

extension Flow {
    /// Spends the proofs of a request that writes nothing else.
    ///
    /// Anyone can make a public client's DPoP proof, so those are recorded only within an allowance. Past it a replay
    /// gains nothing: what these requests hand out is bound to the proof's key.
    func spendProofsAlone(of caller: Caller, at now: Int64) async throws {
        let isKnown = caller.client.isConfidential || caller.instance != nil
        guard !caller.proofs.isEmpty, isKnown || services.allowances.proofRecords.take(at: now) else { return }
        try await database.write(caller.spendProofs)
    }
}
