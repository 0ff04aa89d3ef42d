import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore

/// Signs the receipts of approvals.
struct Receipts: Sendable {
    let issuer: String
    let signingKeys: SigningKeys
    let macs: ApprovalMACs

    /// For the back end. The first one makes the approval final. Nil unless it is approved.
    func deliver(_ approval: StoredApproval, at now: Int64, in transaction: Transaction) throws -> String? {
        guard approval.status(at: now) == .approved else { return nil }
        guard macs.isAuthentic(approval, at: now) else {
            throw Refusal.invalidGrant("the record of this approval was changed, or made under a secret that is lost")
        }
        return try receipt(ofAuthentic: approval, at: now, in: transaction)
    }

    /// For staff. There is none while the approval can still be cancelled, so looking makes nothing final.
    func copy(of approval: StoredApproval, at now: Int64, in transaction: Transaction) throws -> String? {
        guard approval.status(at: now) == .approved, approval.authentication == nil, macs.isAuthentic(approval, at: now)
        else { return nil }
        return try receipt(ofAuthentic: approval, at: now, in: transaction)
    }

    private func receipt(ofAuthentic approval: StoredApproval, at now: Int64, in transaction: Transaction) throws
        -> String
    {
        if let stored = approval.receipt, try transaction.noteReceipt(signedByKey: stored.keyID) { return stored.text }
        let claims = JSON.Object(["iss": issuer, "iat": now]).merging(approval.claims)
        let receipt = try signingKeys.signReceipt(claims, at: now, in: transaction)
        try transaction.store(receipt, ofApproval: approval.id)
        if approval.mac == nil { try macs.authenticate(approvalID: approval.id, in: transaction) }
        return receipt.text
    }
}
