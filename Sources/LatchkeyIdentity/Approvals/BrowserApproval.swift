import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyStore

/// An approval that can be answered now on the server's own page, by whoever has its link.
///
/// Find it again in each transaction, so that the first answer wins, and a revocation counts at once.
package struct BrowserApproval: Sendable {
    package let operation: PendingOperation
    package let request: ApprovalRequest
    package let user: User

    package init(token: String, at now: Int64, in transaction: Transaction) throws {
        guard let operation = try transaction.operation(tokenHash: token.bytes.sha256),
            let request = operation.approval, let user = try operation.userID.flatMap(transaction.user(id:))
        else { throw OperationError.notFound }
        try operation.requireWaiting(at: now)
        self.operation = operation
        self.request = request
        self.user = user
    }

    /// Those of a user's passkeys that may approve. There is at least one.
    package static func passkeys(of user: User, policy: PhonePolicy, at now: Int64, in transaction: Transaction) throws
        -> [PasskeyCredential]
    {
        // Whoever found a key without a PIN could give it one of their own.
        let verifying = try transaction.credentials(userID: user.id).passkeys
            .filter { $0.credential.hasVerifiedUser != false }
        guard !verifying.isEmpty else { throw ApprovalError.noDevice(nil) }
        do throws(DeviceError) {
            return try policy.eligibleToApprove(verifying, at: now)
        } catch {
            throw ApprovalError.noDevice(error)
        }
    }

    /// It starts no sign-in of the browser, and the back end's tokens are as weak as those of a phone's approval.
    package func approve(
        by signIn: VerifiedSignIn, signed: SignedAnswer, policy: PhonePolicy, in commit: Commit<NoClient>
    ) throws {
        let eligible = try Self.passkeys(of: user, policy: policy, at: commit.now, in: commit.transaction)
        guard signIn.credentialIDs.allSatisfy(eligible.map(\.credential.id).contains) else {
            throw ApprovalError.passkeyNotEligible
        }
        try signIn.record(in: commit)
        var approved = operation
        approved.state = .approved
        approved.authentication = signIn.authentication.crossingDevices
        try approved.recordAnswer(.approvalApproved, signed: signed, in: commit)
    }

    package func deny(reason: DenialReason?, in commit: Commit<NoClient>) throws {
        var denied = operation
        denied.state = .denied
        try denied.recordAnswer(.approvalDenied, reason: reason, in: commit)
    }
}
