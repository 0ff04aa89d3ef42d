import LatchkeyCore
import LatchkeyStore

/// Removes what has expired, in small batches, so that requests' writes get their turns in between.
struct Sweeper: Sendable {
    private static let batch: Int64 = 500
    /// How long failures that name no user are kept.
    private static let anonymousFailureSeconds: Int64 = 7 * 86400

    /// Nil keeps audit records for good.
    let auditRetention: Int64?
    let database: any Database
    let clock: any WallClock

    func run() async throws {
        let now = clock.now.unixSeconds
        try await database.writeInBatches { try $0.sweep(at: now, batch: Self.batch) }
        try await database.writeInBatches {
            try $0.sweepAnonymousFailures(before: now - Self.anonymousFailureSeconds, batch: Self.batch)
        }
        guard let auditRetention else { return }
        try await database.writeInBatches { try $0.sweepAudit(before: now - auditRetention, batch: Self.batch) }
    }
}
