import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore

/// The owner's list of the requests for approval that have ended.
struct ApprovalHistory: Sendable {
    let clients: ClientRegistry

    func list(_ holder: AccountHolder, _ request: Request, _ transaction: Transaction) throws -> HTTPResponse {
        // The history has payees and amounts.
        try Authorities.requireNotRelayable(holder)
        let page = try transaction.approvals(userID: holder.user.id, query: request.query(), endedBy: request.now)
        let approvals = page.approvals.map { $0.summary(clients: clients, at: request.now) }
        return .json(JSON.Object(["approvals": approvals, "next": page.next]))
    }
}
