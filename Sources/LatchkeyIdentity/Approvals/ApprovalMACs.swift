import LatchkeyCoding
import LatchkeyCore
import LatchkeyStore
import LatchkeySupport

/// Tells the approvals that the server has recorded from rows that somebody else has put in the database or changed.
///
/// A receipt is signed afresh from its row, years later. Without this, writing a row would rewrite the past.
package struct ApprovalMACs: Sendable {
    /// As long as a request can wait and then be collected.
    private static let migratedLifetime: Int64 = 7200

    private let keyedHash: KeyedHash

    package init(keyedHash: KeyedHash) {
        self.keyedHash = keyedHash
    }

    /// For an approval that has just been given, or has passed `isAuthentic`.
    package func authenticate(approvalID id: String, in transaction: Transaction) throws {
        guard let approval = try transaction.approval(id: id) else { return }
        try transaction.store(mac: mac(of: approval), ofApproval: id)
    }

    /// The rows that the upgrade to this table made have no MAC, and are believed only while they are new.
    package func isAuthentic(_ approval: StoredApproval, at now: Int64) -> Bool {
        guard approval.evidence != nil else { return false }
        if let stored = approval.mac { return stored.isSameSecret(as: mac(of: approval)) }
        let recent = (now - Self.migratedLifetime)...(now + Transaction.allowedClockSkew)
        return approval.answeredAt.map(recent.contains) ?? false
    }

    /// For a change of the secret. A row that is not authentic stays so.
    package func move(to successor: ApprovalMACs, at now: Int64, in transaction: Transaction) throws {
        var page = try transaction.authenticatedApprovals()
        while let last = page.last {
            for approval in page where isAuthentic(approval, at: now) {
                try transaction.store(mac: successor.mac(of: approval), ofApproval: approval.id)
            }
            page = try transaction.authenticatedApprovals(after: last.id)
        }
    }

    /// What it covers is a stored format: to change the claims takes a migration.
    private func mac(of approval: StoredApproval) -> [UInt8] {
        keyedHash.hash("approval", approval.claims.jsonText)
    }
}

extension StoredApproval {
    /// All that a receipt says about it.
    package var claims: JSON.Object {
        JSON.Object([
            "aud": request.clientID, "sub": userID, "auth_time": answeredAt, "auth_req_id": id, "text": request.text,
            "fields": request.fields.unlessEmpty, "authorization_details": request.details, "device_id": deviceID,
            "shown_by": evidence?.shownBy,
        ])
        .merging(evidence?.object ?? JSON.Object())
    }
}
