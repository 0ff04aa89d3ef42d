import Dispatch
import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Lends connections in order of asking. Each has a thread of its own, since libpq's calls block.
final class PostgresPool: Sendable {
    /// Only its borrower touches it, and only on its queue.
    final class Slot: @unchecked Sendable {
        fileprivate let queue = DispatchQueue(label: "latchkey.postgres")
        var connection: PostgresConnection?
    }

    private struct State {
        /// The last one returned is lent first, so a quiet node opens few connections.
        var idle: [Slot]
        var waiting: [@Sendable (Slot) -> Void] = []
        var isClosed = false
        var outage: (error: StoreError, until: ContinuousClock.Instant)?
    }

    private static let longestWait = Duration.seconds(5)

    private let options: PostgresDatabase.Options
    private let state: Locked<State>

    init(_ options: PostgresDatabase.Options) {
        self.options = options
        state = Locked(State(idle: (0..<options.connections).map { _ in Slot() }))
    }

    func use<Value: Sendable>(_ body: @escaping @Sendable (Slot) throws -> Value) async throws -> Value {
        let deadline = ContinuousClock.now + Self.longestWait
        return try await withCheckedThrowingContinuation { continuation in
            let isTaken = borrow { [self] slot in
                let result = Result {
                    guard .now < deadline else {
                        throw StoreError(.unavailable, "PostgreSQL: no connection came free in time")
                    }
                    return try body(slot)
                }
                giveBack(slot)
                continuation.resume(with: result)
            }
            if !isTaken { continuation.resume(throwing: StoreError(.unavailable, "the database is closed")) }
        }
    }

    /// After a failure the others fail at once for a moment, rather than each wait for a server that is down.
    func connect(_ slot: Slot) throws -> PostgresConnection {
        if let connection = slot.connection { return connection }
        if let outage = state.withLock({ $0.outage }), .now < outage.until { throw outage.error }
        do {
            let connection = try PostgresConnection(options)
            slot.connection = connection
            return connection
        } catch {
            state.withLock { $0.outage = (error.storeError, .now + .milliseconds(200)) }
            throw error.storeError
        }
    }

    /// Borrows every slot for good, behind those who are waiting already.
    func close() async {
        let wasClosed = state.withLock { state in
            defer { state.isClosed = true }
            return state.isClosed
        }
        for _ in 0..<(wasClosed ? 0 : options.connections) {
            await withCheckedContinuation { continuation in
                _ = borrow(evenIfClosed: true) { slot in
                    slot.connection = nil
                    continuation.resume()
                }
            }
        }
    }

    private func borrow(evenIfClosed: Bool = false, _ work: @escaping @Sendable (Slot) -> Void) -> Bool {
        state.withLock { state in
            guard evenIfClosed || !state.isClosed else { return false }
            if let slot = state.idle.popLast() { slot.queue.async { work(slot) } } else { state.waiting.append(work) }
            return true
        }
    }

    private func giveBack(_ slot: Slot) {
        state.withLock { state in
            guard !state.waiting.isEmpty else { return state.idle.append(slot) }
            let work = state.waiting.removeFirst()
            slot.queue.async { work(slot) }
        }
    }
}
