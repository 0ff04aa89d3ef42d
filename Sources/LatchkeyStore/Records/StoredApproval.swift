import LatchkeyCoding
import LatchkeyCore

/// The lasting record of a request for approval. The `PendingOperation` with the same ID is gone within hours.
package struct StoredApproval: Sendable {
    package enum Status: String, Sendable {
        case pending, approved, denied, cancelled, expired
    }

    /// A JWS, and the server's key that signed it.
    package struct Receipt: Sendable {
        package let text: String
        package let keyID: String

        package init(text: String, keyID: String) {
            self.text = text
            self.keyID = keyID
        }
    }

    package let id: String
    package let userID: String
    package let request: ApprovalRequest
    /// Never `collected`: an approval stays one.
    package fileprivate(set) var state: PendingOperation.State
    package let denialReason: DenialReason?
    /// The only device that may answer; afterwards, the one that did.
    package let deviceID: String?
    /// What the approval rests on, until the back end has a receipt. From then on nothing takes it back.
    package let authentication: Authentication?
    package let evidence: ApprovalEvidence?
    /// By which the server knows that it recorded this approval itself.
    package let mac: [UInt8]?
    /// The latest that the back end has been given.
    package let receipt: Receipt?
    package let createdAt: Int64
    package let deadline: Int64
    package let answeredAt: Int64?

    package func status(at now: Int64) -> Status {
        switch state {
        case .waiting: now < deadline ? .pending : .expired
        case .approved, .collected: .approved
        case .denied, .wrongNumber: .denied
        case .cancelled, .deviceRevoked: .cancelled
        }
    }
}

extension StoredApproval: Record {
    init(row: Row) throws {
        id = try row["id"]
        userID = try row["user_id"]
        request = try row["request"]
        state = try row["state"]
        denialReason = try (row["reason"] as String?).map(DenialReason.init(rawValue:))
        deviceID = try row["device_id"]
        authentication = try row["authentication"]
        evidence = try row["evidence"]
        mac = try row["mac"]
        receipt = try (row["receipt"] as String?).map { try Receipt(text: $0, keyID: row["receipt_key"]) }
        createdAt = try row["created_at"]
        deadline = try row["deadline"]
        answeredAt = try row["answered_at"]
    }
}

package struct ApprovalList: Sendable {
    /// Newest first.
    package let approvals: [StoredApproval]
    /// The ID of the last one, if there are older ones.
    package let next: String?
}

extension Transaction {
    /// Begins the record of an approval that has just been stored as an operation.
    package func insertApproval(of operation: PendingOperation) throws {
        try run(
            """
            INSERT INTO approvals (id, user_id, request, state, device_id, created_at, deadline)
            SELECT id, user_id, request, state, device_id, created_at, deadline FROM prompts WHERE id = \(operation.id)
            """)
    }

    package func recordAnswer(
        to operation: PendingOperation, evidence: ApprovalEvidence?, reason: DenialReason?, at now: Int64
    ) throws {
        try run(
            """
            UPDATE approvals SET state = \(operation.state), reason = \(reason?.rawValue),
                device_id = \(operation.deviceID), authentication = \(operation.authentication),
                evidence = \(evidence), answered_at = \(now)
            WHERE id = \(operation.id)
            """)
    }

    package func store(_ receipt: StoredApproval.Receipt, ofApproval id: String) throws {
        try run(
            """
            UPDATE approvals SET receipt = \(receipt.text), receipt_key = \(receipt.keyID), authentication = NULL
            WHERE id = \(id)
            """)
    }

    package func store(mac: [UInt8], ofApproval id: String) throws {
        try run("UPDATE approvals SET mac = \(mac) WHERE id = \(id)")
    }

    /// A page of those that have a MAC, by ID.
    package func authenticatedApprovals(after id: String = "") throws -> [StoredApproval] {
        try all("SELECT * FROM approvals WHERE id > \(id) AND mac IS NOT NULL ORDER BY id LIMIT 500")
    }

    /// Ends an approval that has given no receipt, and its operation if that is still there.
    package func withdrawApproval(id: String, as state: PendingOperation.State, at now: Int64) throws {
        try withdrawOperation(id: id, as: state, at: now)
        try cancelApprovals(where: "id = \(id) AND \(StoredApproval.awaitsReceipt)", as: state)
    }

    package func approval(id: String) throws -> StoredApproval? {
        try first("SELECT * FROM approvals WHERE id = \(id)")
    }

    /// With `endedBy`, those that still wait at that time are left out. Nil if `before` is not one of the user's.
    package func approvals(userID: String, before: String?, endedBy now: Int64?, limit: Int64) throws -> ApprovalList? {
        var end = Int64.max
        if let before {
            let rows = try connection.query("SELECT number FROM approvals WHERE id = \(before) AND user_id = \(userID)")
            guard let row = rows.first else { return nil }
            end = try row["number"]
        }
        let found: [StoredApproval] = try all(
            """
            SELECT * FROM approvals WHERE user_id = \(userID) AND number < \(end)
                AND NOT (\(StoredApproval.isPending(at: now ?? .max)))
            ORDER BY number DESC LIMIT \(limit + 1)
            """)
        let page = try found.prefix(Int(clamping: limit)).map(current)
        return ApprovalList(approvals: page, next: found.count > page.count ? page.last?.id : nil)
    }

    /// Returns whether more may remain.
    package func sweepApprovals(before cutoff: Int64, batch: Int64) throws -> Bool {
        try connection.execute(
            "DELETE FROM approvals WHERE number IN (SELECT number FROM approvals WHERE created_at < \(cutoff) LIMIT \(batch))"
        ) >= batch
    }

    /// Ends the records of the operations that `condition` finds. What has expired, or has given a receipt, stays as it is.
    func withdrawApprovals(ofOperationsWhere condition: SQL, as state: PendingOperation.State, at now: Int64) throws {
        try cancelApprovals(
            where: "id IN (SELECT id FROM prompts WHERE \(condition)) AND (\(StoredApproval.isOpen(at: now)))",
            as: state)
    }

    /// Nothing is left that a receipt could be made from.
    private func cancelApprovals(where condition: SQL, as state: PendingOperation.State) throws {
        try run(
            "UPDATE approvals SET state = \(state), authentication = NULL, evidence = NULL, mac = NULL WHERE \(condition)"
        )
    }

    /// How an approval without a receipt has ended, if its key or its sign-in has. Nil while it stands.
    package func lapse(of approval: StoredApproval) throws -> PendingOperation.State? {
        guard approval.state == .approved, let proof = approval.authentication, try user(stillProvenBy: proof) == nil
        else { return nil }
        let key = try credential(id: proof.credentialID)
        return key == nil || key?.suspension != nil ? .deviceRevoked : .cancelled
    }

    /// As its back end would be told it.
    package func current(_ approval: StoredApproval) throws -> StoredApproval {
        var approval = approval
        approval.state = try lapse(of: approval) ?? approval.state
        return approval
    }

    /// A backup does not know what became of these. A guess could deny a payment, or revive one that was cancelled.
    func deleteApprovals(openAt time: Int64) throws {
        try run("DELETE FROM approvals WHERE \(StoredApproval.isOpen(at: time))")
    }
}

extension StoredApproval {
    fileprivate static var awaitsReceipt: SQL {
        "state = \(PendingOperation.State.approved) AND authentication IS NOT NULL"
    }

    fileprivate static func isOpen(at now: Int64) -> SQL {
        "(\(isPending(at: now))) OR (\(awaitsReceipt))"
    }

    fileprivate static func isPending(at now: Int64) -> SQL {
        "state = \(PendingOperation.State.waiting) AND deadline > \(now)"
    }
}
