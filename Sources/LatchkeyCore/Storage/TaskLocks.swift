import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Named locks that may be held across an `await`, granted in the order asked. Waiting can be cancelled.
package final class TaskLocks: Sendable {
    private typealias Waiter = (id: UUID, continuation: CheckedContinuation<Void, any Error>)

    /// A name is present while its lock is held.
    private let waiters = Locked<[String: [Waiter]]>([:])

    package init() {}

    package func withLock<Result: Sendable>(_ name: String, _ body: @Sendable () async throws -> Result) async throws
        -> Result
    {
        try await acquire(name)
        defer { release(name) }
        return try await body()
    }

    private func acquire(_ name: String) async throws {
        let id = UUID()
        try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { (continuation: CheckedContinuation<Void, any Error>) in
                let outcome: Result<Void, any Error>? = waiters.withLock { waiters in
                    if Task.isCancelled { return .failure(CancellationError()) }
                    guard waiters[name] != nil else {
                        waiters[name] = []
                        return .success(())
                    }
                    waiters[name]?.append((id, continuation))
                    return nil
                }
                if let outcome { continuation.resume(with: outcome) }
            }
        } onCancel: {
            let waiter = waiters.withLock { waiters in
                waiters[name]?.firstIndex { $0.id == id }.flatMap { waiters[name]?.remove(at: $0) }
            }
            waiter?.continuation.resume(throwing: CancellationError())
        }
    }

    private func release(_ name: String) {
        let next: Waiter? = waiters.withLock { waiters in
            if waiters[name]?.isEmpty == false { return waiters[name]?.removeFirst() }
            waiters[name] = nil
            return nil
        }
        next?.continuation.resume()
    }
}
