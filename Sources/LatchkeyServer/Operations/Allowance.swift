/// A token bucket. It caps the rate of some write, and with that write's lifetime, the room that it can take.
final class Allowance: Sendable {
    private let rate: Rate
    private let bucket = Locked(TokenBucket())

    init(perSecond: Int64, burst: Int64) {
        rate = Rate(perSecond: perSecond, burst: burst)
    }

    func take(at now: Int64) -> Bool {
        bucket.withLock { $0.take(rate, at: now) }
    }
}

/// What strangers may make one node write. They are separate, so that a flood of one kind starves no other.
struct StrangerAllowances: Sendable {
    let proofRecords = Allowance(perSecond: 200, burst: 2000)
    let signUpCalls = Allowance(perSecond: 50, burst: 1000)
    let deviceCodes = Allowance(perSecond: 20, burst: 500)
    let recoveryGuesses = Allowance(perSecond: 50, burst: 1000)
    private let failuresByKind = RateLimiter(Rate(perSecond: 5, burst: 1000), capacity: 1000)

    /// Each event has its own allowance. So has each reason that names a user, such as a counter that went back.
    func takeFailure(_ record: AuditRecord) -> Bool {
        let reason = record.userID == nil ? "" : " " + (record.details["reason"]?.string ?? "")
        return (try? failuresByKind.count(record.event + reason, at: record.time)) != nil
    }
}
