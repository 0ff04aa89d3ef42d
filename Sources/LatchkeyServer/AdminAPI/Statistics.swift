import LatchkeyCoding
import LatchkeyCore
import LatchkeyStore

/// The figures behind the console's charts. A count that reaches its limit stops there, and `capped` says so.
struct Statistics: Sendable {
    private static let day: Int64 = 86400
    private static let dailyLimit: Int64 = 100_000
    private static let failureLimit: Int64 = 10_000
    private static let totalLimit: Int64 = 1_000_000

    let database: any Database

    func show(_ request: Request) async throws -> HTTPResponse {
        let dayCount = try request.query().number("days", in: 1...90) ?? 30
        let end = (request.now / Self.day + 1) * Self.day
        let period = end - dayCount * Self.day..<end
        var days = [JSON.Object]()
        var isCapped = false
        // A read for each day, so that sign-ins get their turns at the database in between.
        for start in stride(from: period.lowerBound, to: end, by: Int(Self.day)) {
            let counts = try await database.read { transaction in
                try [Transaction.SignInOutcome.succeeded, .failed].map {
                    try transaction.signInCount($0, during: start..<start + Self.day, limit: Self.dailyLimit)
                }
            }
            days.append(JSON.Object(["start": start, "succeeded": counts[0], "failed": counts[1]]))
            isCapped = isCapped || counts.contains(Self.dailyLimit)
        }
        let failures = try await database.read { try $0.signInFailureReasons(during: period, limit: Self.failureLimit) }
        let reasons = failures.reduce(into: [String: Int64]()) {
            $0[$1 ?? "unknown", default: 0] += 1
        }
        let users = try await database.read { try $0.userCount(limit: Self.totalLimit) }
        let platforms = try await database.read { try $0.deviceCounts(limit: Self.totalLimit) }
        let capped = [
            "days": isCapped, "failures": failures.count == Self.failureLimit, "users": users == Self.totalLimit,
            "devices": platforms.values.reduce(0, +) == Self.totalLimit,
        ]
        return .json(
            JSON.Object([
                "users": users, "days": days, "failures": Self.ranked(reasons, as: "reason"),
                "devices": Self.ranked(platforms, as: "platform"), "capped": capped.filter(\.value).keys.sorted(),
            ]))
    }

    private static func ranked(_ counts: [String: Int64], as label: String) -> [JSON.Object] {
        counts.sorted { ($1.value, $0.key) < ($0.value, $1.key) }.map { name, count in
            var entry = JSON.Object()
            (entry[label], entry["count"]) = (.string(name), .integer(count))
            return entry
        }
    }
}
