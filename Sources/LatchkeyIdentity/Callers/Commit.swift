import LatchkeyStore

/// A write in which a request's proofs are being spent. Only `Database.commit` makes one, and the rules that sign a user
/// in, add a credential or start a grant demand one, so no route can do those without spending.
///
/// PostgreSQL reports a replay late, since waiting here would cost every sign-in a round trip. The replay still wins over
/// any error of the body's, and `ActionContext.charge` waits for it.
package struct Commit<Caller: Sendable> {
    package let caller: Caller
    package let context: ActionContext
    package let transaction: Transaction

    fileprivate init(caller: Caller, context: ActionContext, transaction: Transaction) {
        self.caller = caller
        self.context = context
        self.transaction = transaction
    }

    package var now: Int64 { context.now }
}

/// The caller of a request that names no client, such as one from the server's own pages.
package struct NoClient: Sendable {}

extension Database {
    /// Writes on a sender's behalf. It commits only if the sender's proofs were unspent and its instance is still live.
    ///
    /// - Parameters:
    ///   - caller: Whose proofs to spend.
    ///   - challenges: What the request answers. They are spent first, so that a replay is refused as that.
    ///   - body: The effect. As with `write`, it may be run more than once.
    @discardableResult
    package func commit<Caller: Sender, Value: Sendable>(
        as caller: Caller, spending challenges: [Proof] = [],
        _ body: @escaping @Sendable (Commit<Caller>) throws -> Value
    ) async throws -> Value {
        try await write { try body(spendProofs(of: caller, after: challenges, in: $0)) }
    }

    /// The same for a request that names something. `find` runs before any proof is spent, so that its refusal is the
    /// one given, and records no proof even as an `AfterCommit`.
    @discardableResult
    package func commit<Caller: Sender, Found, Value: Sendable>(
        as caller: Caller, spending challenges: [Proof] = [],
        finding find: @escaping @Sendable (Transaction) throws -> Found,
        then body: @escaping @Sendable (Found, Commit<Caller>) throws -> Value
    ) async throws -> Value {
        try await write { transaction in
            let found = try find(transaction)
            return try body(found, spendProofs(of: caller, after: challenges, in: transaction))
        }
    }

    /// Writes for a request that names no client. It commits only if the challenge that it answers was unspent.
    @discardableResult
    package func commit<Value: Sendable>(
        answering challenge: Proof, context: ActionContext,
        _ body: @escaping @Sendable (Commit<NoClient>) throws -> Value
    ) async throws -> Value {
        try await write { transaction in
            try challenge.spend(in: transaction)
            return try body(Commit(caller: NoClient(), context: context, transaction: transaction))
        }
    }

    private func spendProofs<Caller: Sender>(of caller: Caller, after challenges: [Proof], in transaction: Transaction)
        throws -> Commit<Caller>
    {
        for challenge in challenges { try challenge.spend(in: transaction) }
        if let instance = caller.instance {
            try transaction.requireLive(deviceID: instance.deviceID, orThrow: AttestedInstance.Revoked())
        }
        for proof in caller.proofs { try proof.spend(in: transaction) }
        return Commit(caller: caller, context: caller.context, transaction: transaction)
    }
}
