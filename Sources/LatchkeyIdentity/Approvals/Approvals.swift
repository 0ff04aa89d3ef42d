import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyStore
import LatchkeySupport

package enum ApprovalError: Error {
    /// There is no such user, or they are disabled.
    case unknownUser
    /// The user has no phone or passkey that the request allows, or none that the policy lets approve.
    case noDevice(DeviceError?)
    case passkeyNotEligible
    /// There is no such request, or it is another client's.
    case unknownRequest
    case alreadyAnswered
    case alreadyCollected
    case denied(DenialReason?)
    case cancelled
    case deviceRevoked
}

/// A back end's side of an approval: asking, withdrawing, and collecting the answer.
package struct Approvals: Sendable {
    /// How a request is to reach its user.
    package struct Delivery: Sendable {
        /// The only phone that may answer.
        let deviceID: String?
        /// Whether a passkey may answer too, on the server's page.
        let allowsPasskey: Bool
        let pushes: Bool
        let lifetime: Int64

        package init(deviceID: String?, allowsPasskey: Bool, pushes: Bool, lifetime: Int64) {
            self.deviceID = deviceID
            self.allowsPasskey = allowsPasskey
            self.pushes = pushes
            self.lifetime = lifetime
        }
    }

    package struct Asked: Sendable {
        package let id: String
        /// For the link to the page. Nil unless a passkey can answer.
        package let pageToken: String?
        package fileprivate(set) var pushCount = 0
    }

    package static let pollSeconds: Int64 = 2

    private let policy: PhonePolicy
    private let grants: Grants

    package init(policy: PhonePolicy, grants: Grants) {
        self.policy = policy
        self.grants = grants
    }

    package func ask(_ user: User?, for request: ApprovalRequest, by delivery: Delivery, in commit: Commit<some Sender>)
        throws -> Asked
    {
        guard let user, !user.isDisabled else { throw ApprovalError.unknownUser }
        let transaction = commit.transaction
        try commit.requireAdmitted(user)
        try Authorities.requireMayBeApproved(request, by: user.id, in: transaction)
        let (phones, hasPasskey) = try whatCanApprove(for: user, by: delivery, at: commit.now, in: transaction)
        var operation = PendingOperation(
            .approval(request), createdAt: commit.now, deadline: commit.now + delivery.lifetime)
        var asked = Asked(id: operation.id, pageToken: hasPasskey ? Random.token(byteCount: 24) : nil)
        operation.userID = user.id
        operation.deviceID = delivery.deviceID
        operation.tokenHash = asked.pageToken?.bytes.sha256
        try transaction.insert(operation)
        try transaction.insertApproval(of: operation)
        try commit.context.audit(.approvalRequested, of: operation, in: transaction)

        // Past the limit the approval still waits in the app's list, so a runaway back end blocks no payment.
        let quota = Quota(.approvalPushes, key: ["approval pushes", user.id], maximum: 30, window: 300)
        guard delivery.pushes, try quota.wait(for: commit.context.limits, in: transaction) == nil else { return asked }
        try quota.addAttempt(at: commit.now, in: transaction)
        asked.pushCount = try operation.queuePush(to: phones, of: user.id, in: transaction)
        return asked
    }

    /// The same as `find`, for as long as the record is kept.
    package static func record(id: String?, of clientID: String, in transaction: Transaction) throws -> StoredApproval {
        guard let record = try id.flatMap(transaction.approval(id:)), record.request.clientID.isSameBytes(as: clientID)
        else { throw ApprovalError.unknownRequest }
        return record
    }

    package static func find(id: String?, of clientID: String, in transaction: Transaction) throws -> PendingOperation {
        guard let operation = try id.flatMap(transaction.operation(id:)), operation.approval?.clientID == clientID
        else { throw ApprovalError.unknownRequest }
        return operation
    }

    package func cancel(_ operation: PendingOperation, in commit: Commit<some Sender>) throws {
        guard operation.state != .cancelled else { return }
        guard operation.state == .waiting else { throw ApprovalError.alreadyAnswered }
        try commit.transaction.withdrawOperation(id: operation.id, as: .cancelled, at: commit.now)
        try commit.context.audit(.approvalCancelled, of: operation, in: commit.transaction)
    }

    /// The back end's poll. Throws `PollError` until the user has approved.
    package func collect(_ operation: PendingOperation, in commit: Commit<some Sender>) throws -> (
        grant: LiveGrant, record: StoredApproval
    ) {
        var operation = operation
        switch operation.state {
        case .approved: break
        case .denied: throw try ApprovalError.denied(commit.transaction.approval(id: operation.id)?.denialReason)
        case .cancelled: throw ApprovalError.cancelled
        case .deviceRevoked: throw ApprovalError.deviceRevoked
        case .collected, .wrongNumber: throw ApprovalError.alreadyCollected
        case .waiting:
            guard commit.now < operation.deadline else { throw PollError.expired }
            let isTooEarly = Polling.isTooEarly(
                lastPoll: operation.polledAt, interval: Self.pollSeconds, at: commit.now)
            try commit.transaction.recordPoll(of: operation, at: commit.now)
            throw Polling.stillWaiting(isTooEarly: isTooEarly)
        }
        let record = try Self.record(id: operation.id, of: commit.caller.clientID, in: commit.transaction)
        if let ending = try endIfLapsed(record, in: commit) {
            throw AfterCommit(ending == .cancelled ? ApprovalError.cancelled : .deviceRevoked)
        }
        guard let request = operation.approval, let authentication = operation.authentication
        else { throw ApprovalError.alreadyCollected }
        try Authorities.requireMayBeApproved(request, by: authentication.userID, in: commit.transaction)
        operation.state = .collected
        try commit.transaction.update(operation)
        return (try grants.start(request.permissions, for: authentication, in: commit), record)
    }

    /// The record, as the back end may be told it. Before its first receipt an approval must pass what `collect` demands
    /// of its user and its key, so that revoking a thief's key in time stops the payment on either path.
    package func outcome(of record: StoredApproval, in commit: Commit<some Sender>) throws -> StoredApproval {
        if try endIfLapsed(record, in: commit) != nil {
            return try Self.record(id: record.id, of: commit.caller.clientID, in: commit.transaction)
        }
        if record.state == .approved, record.authentication != nil { try commit.requireAdmitted(userID: record.userID) }
        return record
    }

    /// Returns how it has ended.
    private func endIfLapsed(_ record: StoredApproval, in commit: Commit<some Sender>) throws -> PendingOperation.State?
    {
        guard let state = try commit.transaction.lapse(of: record) else { return nil }
        try commit.transaction.withdrawApproval(id: record.id, as: state, at: commit.now)
        try commit.context.audit(
            .approvalCancelled, user: record.userID, client: record.request.clientID, ["operation_id": record.id],
            in: commit.transaction)
        return state
    }

    /// Failing at once lets the back end turn to another way of asking.
    private func whatCanApprove(for user: User, by delivery: Delivery, at now: Int64, in transaction: Transaction)
        throws -> (phones: [Device], hasPasskey: Bool)
    {
        var able: [Device] = []
        var hindrance: DeviceError?
        for phone in try transaction.phones(userID: user.id) {
            if let deviceID = delivery.deviceID, !deviceID.isSameBytes(as: phone.id) { continue }
            let keys = try Phones.keys(of: user.id, on: phone.id, in: transaction)
            guard !keys.isEmpty else { continue }
            do throws(DeviceError) {
                _ = try policy.eligible(
                    keys, breakingRule: phone.attestation?.breaksRule == true, for: .approval, at: now)
                able.append(phone)
            } catch {
                hindrance = error
            }
        }
        var passkeyHindrance: DeviceError?
        if delivery.allowsPasskey, delivery.deviceID == nil {
            do {
                _ = try BrowserApproval.passkeys(of: user, policy: policy, at: now, in: transaction)
                return (able, true)
            } catch ApprovalError.noDevice(let cause) {
                passkeyHindrance = cause
            }
        }
        guard able.isEmpty else { return (able, false) }
        // Or five wrong PINs would steer a back end to what it keeps for users without a phone.
        let hasSuspendedKey = try transaction.credentials(userID: user.id).contains { key in
            key.suspension != nil && key.deviceID != nil && [nil, key.deviceID].contains(delivery.deviceID)
        }
        throw ApprovalError.noDevice(hindrance ?? (hasSuspendedKey ? .suspended : passkeyHindrance))
    }
}
