/// One initialization or key binding, with what it uses up: its nonce, and a share of the hourly limits.
///
/// Both are taken only after the evidence has verified, so a stranger cannot use up another's.
final class InstanceAttempt: Sendable {
    let request: Request
    let services: Services
    private let nonce: Proof
    private let isNonceSpent = Locked(false)

    init(nonce text: String, request: Request, services: Services) throws {
        let invalid = VerificationError(.nonceInvalid, "the nonce is invalid, expired, or already used")
        guard let once = services.sealer.open(InstanceNonce.self, from: text, at: request.now)?.singleUse else {
            throw invalid
        }
        self.request = request
        self.services = services
        nonce = Proof(singleUse: once, ifReplayed: invalid)
    }

    /// Call this before any costly check.
    func requireUnspentNonce(in transaction: Transaction) throws {
        try nonce.requireUnspent(in: transaction)
    }

    /// Spends the nonce whatever Google answers, or one request could be replayed until the app's quota is gone.
    func commitToAskingGoogle(for instance: AppInstance?) async throws {
        try await services.database.write { [self] transaction in
            try spendNonce(in: transaction)
            try count("google", of: request.limitedNetwork, upTo: limits.googleCallsPerAddress, in: transaction)
            try count("google", of: instance?.id, upTo: limits.googleCallsPerInstance, in: transaction)
        }
        isNonceSpent.withLock { $0 = true }
    }

    func concludeInitialization(in transaction: Transaction) throws {
        try spendNonce(in: transaction)
        try count("initialization", of: request.limitedNetwork, upTo: limits.initializationsPerAddress, in: transaction)
    }

    func concludeBinding(for instance: AppInstance, in transaction: Transaction) throws {
        try spendNonce(in: transaction)
        try count("key binding", of: instance.id, upTo: limits.bindingsPerInstance, in: transaction)
    }

    private var limits: InstanceLimits { services.settings.attestation.limits }

    private func spendNonce(in transaction: Transaction) throws {
        if !isNonceSpent.withLock({ $0 }) { try nonce.spend(in: transaction) }
    }

    private func count(_ activity: String, of party: String?, upTo maximum: Int64, in transaction: Transaction) throws {
        guard let party, services.settings.limitsRates else { return }
        let limit = AttemptLimit("instances", activity, party, maximum: maximum, window: 3600)
        try transaction.takeAttempt(under: limit, at: request.now)
    }
}
