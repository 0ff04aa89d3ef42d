import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport
import LatchkeyVerify

/// A nonce is an empty seal: asking for one writes nothing, and it fits in the 128 bytes of an Android challenge.
struct InstanceNonce: Sealable {
    static let purpose = "instance nonce"
    static let lifetime: Int64 = 300

    var json: JSON { JSON.Object().json }
}

extension InstanceNonce {
    init(json: JSON.Object) {}
}

/// Hands out nonces, and takes each back as the start of an attempt.
struct InstanceNonces: Sendable {
    /// Nil when rates are not limited.
    let limits: InstanceLimits?
    let sealer: Sealer
    let database: any Database

    /// Fails while the nonce could not be spent, since an app would waste an attestation on it, and those are rationed.
    func issue(_ request: Request) async throws -> HTTPResponse {
        _ = try await database.peek { try $0.isSpent(SingleUse(InstanceNonce.purpose, expiresAt: 0)) }
        return .json(JSON.Object(["nonce": try sealer.seal(InstanceNonce(), at: request.now)]))
    }

    func attempt(with nonce: String, context: ActionContext) throws -> InstanceAttempt {
        let invalid = VerificationError(.nonceInvalid, "the nonce is invalid, expired, or already used")
        guard let sealed = sealer.open(InstanceNonce.self, from: nonce, at: context.now) else { throw invalid }
        return InstanceAttempt(
            nonce: Proof(singleUse: sealed.singleUse, ifReplayed: invalid), limits: limits, context: context,
            database: database)
    }
}
