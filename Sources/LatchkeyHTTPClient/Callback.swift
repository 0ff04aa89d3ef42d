/// The one answer to a call into a framework. Frameworks may answer twice, before the caller waits, or after it has
/// been cancelled; only the first answer counts.
package final class Callback<Value: Sendable>: Sendable {
    private let channel = AsyncThrowingStream.makeStream(of: Value.self, bufferingPolicy: .bufferingOldest(1))

    package init() {}

    package func finish(_ outcome: Result<Value, any Error>) {
        channel.continuation.yield(with: outcome)
        channel.continuation.finish()
    }

    /// For one caller. When it is cancelled this throws at once, and the caller then stops the framework.
    package var value: Value {
        get async throws {
            do {
                for try await value in channel.stream { return value }
            } catch {
                // A failure that comes after the cancellation, but before the caller has begun to wait, must not win.
                try Task.checkCancellation()
                throw error
            }
            throw CancellationError()
        }
    }
}
