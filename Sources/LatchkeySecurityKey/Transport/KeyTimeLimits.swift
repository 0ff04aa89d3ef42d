import LatchkeyCoding

/// How long a key may take.
package struct KeyTimeLimits: Sendable {
    /// For a command that needs nobody, and for any silence.
    package var reply = Duration.seconds(10)
    /// For a command that waits for a touch, and for a series of replies.
    package var person = Duration.seconds(60)
    /// Between polls.
    package var pause = Duration.milliseconds(100)
    /// For a key to wind up what was cancelled.
    package var grace = Duration.seconds(1)

    package init() {}

    /// Runs work that may never return and may ignore cancellation, such as a call into a reader's driver.
    ///
    /// The work is left behind when the limit passes, or shortly after the caller is cancelled.
    package func abandoning<Value: Sendable>(
        after limit: Duration, _ work: @escaping @Sendable () async throws -> Value
    )
        async throws -> Value
    {
        let waiter = Locked<CheckedContinuation<Value, any Error>?>(nil)
        let tasks = Locked<[Task<Void, Never>]>([])
        defer { for task in tasks.withLock({ $0 }) { task.cancel() } }

        @Sendable func race(_ runner: @escaping @Sendable () async throws -> Value) {
            let task = Task {
                let result: Result<Value, any Error>
                do { result = .success(try await runner()) } catch { result = .failure(error) }
                waiter.withLock { $0.take() }?.resume(with: result)
            }
            tasks.withLock { $0.append(task) }
        }

        @Sendable func giveUp(after delay: Duration) {
            race {
                try await Task.sleep(for: delay)
                throw SecurityKeyError.noReply
            }
        }

        return try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { continuation in
                waiter.withLock { $0 = continuation }
                race(work)
                // A task that was cancelled beforehand has run its handler while nobody waited.
                giveUp(after: Task.isCancelled ? min(limit, grace) : limit)
            }
        } onCancel: {
            giveUp(after: grace)
        }
    }
}
