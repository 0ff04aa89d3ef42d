import LatchkeyCore
import LatchkeyStore

/// One kind of message that waits in the database for an outside service: pushes, or one receiver's webhooks.
package protocol OutboxQueue: Sendable {
    associatedtype Message: Sendable
    associatedtype Outcome: Sendable
    typealias Attempt = (message: Message, outcome: Outcome)

    func hasDueMessages(at now: Int64, in transaction: Transaction) throws -> Bool
    /// Takes due messages, and keeps every node from taking them again before `end`.
    func lease(upTo limit: Int64, at now: Int64, until end: Int64, in transaction: Transaction) throws -> [Message]
    func send(_ message: Message, at now: Int64) async -> Outcome
    /// Removes the message, or sets the time of its next attempt.
    func record(_ attempt: Attempt, at now: Int64, in transaction: Transaction) throws
    /// Logs and counts a batch, once it is recorded.
    func report(_ attempts: [Attempt])
    /// Whether to take the next batch at once, or to leave it for the next run.
    func shouldContinue(after attempts: [Attempt]) -> Bool
}

/// Delivers queued messages, each at least once. Every node runs it, and they take turns through leases.
package struct Outbox: Sendable {
    /// Longer than an attempt can take. If its node dies, another takes over after this.
    package static let leaseSeconds: Int64 = 60
    package static let batchSize: Int64 = 32

    private let database: any Database
    private let clock: any WallClock

    package init(database: any Database, clock: any WallClock) {
        self.database = database
        self.clock = clock
    }

    private var now: Int64 { clock.now.unixSeconds }

    package func deliver(_ queue: some OutboxQueue) async throws {
        while !Task.isCancelled {
            // A read first, so that an idle queue costs no write.
            let isDue = try await database.read { try queue.hasDueMessages(at: now, in: $0) }
            guard isDue else { return }
            let attempts = try await deliverBatch(of: queue)
            queue.report(attempts)
            guard queue.shouldContinue(after: attempts) else { return }
        }
    }

    private func deliverBatch<Queue: OutboxQueue>(of queue: Queue) async throws -> [Queue.Attempt] {
        let batch = try await database.write { [now] in
            try queue.lease(upTo: Self.batchSize, at: now, until: now + Self.leaseSeconds, in: $0)
        }
        let attempts = await withTaskGroup(of: Queue.Attempt.self) { group in
            for message in batch {
                group.addTask { (message, await queue.send(message, at: now)) }
            }
            return await group.reduce(into: []) { $0.append($1) }
        }
        try await database.write { [now] transaction in
            for attempt in attempts { try queue.record(attempt, at: now, in: transaction) }
        }
        return attempts
    }
}
