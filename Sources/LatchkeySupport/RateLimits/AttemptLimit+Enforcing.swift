import LatchkeyStore

extension AttemptLimit {
    /// Throws `RateLimited` when the limit has been reached.
    package func requireRoom(at now: Int64, in transaction: Transaction) throws {
        if let wait = try transaction.wait(for: self, at: now) { throw RateLimited(retryAfter: wait) }
    }

    /// Counts an attempt, or throws `RateLimited` when the limit has been reached.
    package func count(at now: Int64, in transaction: Transaction) throws {
        try requireRoom(at: now, in: transaction)
        try transaction.countAttempt(against: self, at: now)
    }
}
