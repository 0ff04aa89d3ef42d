import LatchkeyCore
import LatchkeyStore

/// What the user's key has signed for an approval, and what then vouches for its record.
package struct SignedAnswer: Sendable {
    let evidence: ApprovalEvidence
    let macs: ApprovalMACs

    package init(_ evidence: ApprovalEvidence, macs: ApprovalMACs) {
        self.evidence = evidence
        self.macs = macs
    }
}

extension PendingOperation {
    package var approval: ApprovalRequest? {
        switch subject {
        case .approval(let request): request
        case .signIn: nil
        }
    }

    func requireWaiting(at now: Int64) throws(OperationError) {
        switch state {
        case .waiting: break
        case .cancelled, .deviceRevoked: throw .cancelled
        case .approved, .denied, .wrongNumber, .collected: throw .alreadyUsed
        }
        guard now < deadline else { throw .expired }
    }

    /// Stores the user's answer, which is its state by now, and audits it.
    func recordAnswer(
        _ event: AuditEvent, signed: SignedAnswer? = nil, reason: DenialReason? = nil, in commit: Commit<some Sendable>
    ) throws {
        try commit.transaction.update(self)
        if approval != nil {
            try commit.transaction.recordAnswer(to: self, evidence: signed?.evidence, reason: reason, at: commit.now)
            try signed?.macs.authenticate(approvalID: id, in: commit.transaction)
        }
        try commit.context.audit(event, of: self, reason: reason, in: commit.transaction)
        if reason == .notMe {
            try commit.context.audit(
                approval == nil ? .phoneSignInNotMe : .approvalNotMe, of: self, in: commit.transaction)
        }
    }

    /// Returns how many of the phones have a push address.
    @discardableResult
    func queuePush(to phones: [Device], of userID: String, in transaction: Transaction) throws -> Int {
        try transaction.queue(
            PushMessage(type: kind.rawValue, id: id), for: phones, userID: userID, at: createdAt, until: deadline)
    }
}

extension ActionContext {
    /// The record never holds the text that was to be approved.
    func audit(
        _ event: AuditEvent, of operation: PendingOperation, reason: DenialReason? = nil, in transaction: Transaction
    ) throws {
        // A denial on the page proves only that somebody had its link.
        let by = operation.state == .denied && operation.deviceID == nil ? "link" : nil
        try audit(
            event, user: operation.userID, client: operation.approval?.clientID,
            ["operation_id": operation.id, "device_id": operation.deviceID, "reason": reason?.rawValue, "by": by],
            in: transaction)
    }
}
