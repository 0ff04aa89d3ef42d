import LatchkeyCoding
import LatchkeyCore
import LatchkeyStore

struct AuditTrail: Sendable {
    let database: any Database

    func list(_ request: Request) async throws -> HTTPResponse {
        let query = try request.query()
        let limit = try query.pageSize()
        let before = try query.number("before", in: 0...Int64.max) ?? .max
        return try await database.read { transaction in
            let records = try transaction.auditRecords(
                userID: query["user_id"], event: query["event"], before: before, limit: limit)
            let users = try Set(records.compactMap(\.userID)).compactMap(transaction.user(id:))
            let names = users.reduce(into: [String: String]()) { $0[$1.id] = $1.username }
            return .json(
                JSON.Object([
                    "records": records.map { $0.summary.merging(JSON.Object(["username": names[$0.userID ?? ""]])) },
                    "next": records.count == limit ? records.last.map { String($0.id) } : nil,
                ]))
        }
    }
}
