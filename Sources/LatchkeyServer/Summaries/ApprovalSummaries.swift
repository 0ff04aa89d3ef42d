import LatchkeyCoding
import LatchkeyCore
import LatchkeyStore

extension StoredApproval {
    /// Why it was denied, or cancelled by another than its back end.
    var reason: String? { state == .deviceRevoked ? state.rawValue : denialReason?.rawValue }

    /// For its user.
    func summary(clients: ClientRegistry, at now: Int64) -> JSON.Object {
        JSON.Object([
            "id": id, "asker": clients.name(of: request.clientID), "text": request.text,
            "fields": request.fields.unlessEmpty, "status": status(at: now).rawValue, "reason": denialReason?.rawValue,
            "created_at": createdAt, "answered_at": answeredAt,
        ])
    }

    func adminSummary(clients: ClientRegistry, at now: Int64) -> JSON.Object {
        summary(clients: clients, at: now).merging(
            JSON.Object([
                "user_id": userID, "client_id": request.clientID, "reason": reason, "device_id": deviceID,
                "shown_by": evidence?.shownBy, "authorization_details": request.details,
            ]))
    }
}

extension Transaction {
    /// The page that a query's `before` and `limit` ask for.
    func approvals(userID: String, query: Form, endedBy now: Int64? = nil) throws -> ApprovalList {
        let limit = try query.number("limit", in: 1...100) ?? 25
        guard let page = try approvals(userID: userID, before: query["before"], endedBy: now, limit: limit) else {
            throw MalformedInput("before must be the next of an earlier page, whose approvals are still kept")
        }
        return page
    }
}
