import LatchkeyCoding
import LatchkeyIdentity
import LatchkeyStore

/// The token endpoint's side of an approval (OpenID CIBA Core 1.0, sections 10.1 and 11).
struct BackchannelGrant: Sendable {
    let approvals: Approvals
    let tokenIssuer: TokenIssuer
    let receipts: Receipts
    let database: any Database

    func redeem(_ form: Form, caller: Caller) async throws -> TokenResponse {
        try await database.commit(as: caller) { transaction in
            let operation = try Approvals.find(id: form.approvalID(), of: caller.clientID, in: transaction)
            try operation.approval?.requireKey(of: caller)
            return operation
        } then: { operation, commit in
            // The reply is made in the transaction, so that a fault in making it does not use the approval up.
            let (grant, record) = try approvals.collect(operation, in: commit)
            var reply = try tokenIssuer.tokens(for: grant, nonce: record.request.nonce, caller: caller)
            reply.approvalReceipt = try receipts.deliver(record, at: commit.now, in: commit.transaction)
            reply.authorizationDetails = record.request.details
            return reply
        }
    }
}
