import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Wakes any number of observers when something that they show may have changed.
final class ChangeSignal: Sendable {
    private static let shortestWait = Duration.milliseconds(10)

    private let observers = Locked<[UUID: AsyncStream<Void>.Continuation]>([:])

    func fire() {
        for observer in observers.withLock({ Array($0.values) }) { observer.yield() }
    }

    /// Calls `look` now, at each signal, and when the time that it returned has passed, until the task is cancelled.
    ///
    /// A signal that fires during a look causes another. The time runs on while the app is suspended.
    func observe(_ look: () async -> Duration) async {
        let (signals, wake) = AsyncStream.makeStream(of: Void.self, bufferingPolicy: .bufferingNewest(1))
        let id = UUID()
        observers.withLock { $0[id] = wake }
        defer { observers.withLock { $0[id] = nil } }
        var timer: Task<Void, any Error>?
        defer { timer?.cancel() }
        wake.yield()
        for await _ in signals where !Task.isCancelled {
            timer?.cancel()
            let wait = await max(look(), Self.shortestWait)
            timer = Task {
                try await Task.sleep(for: wait)
                wake.yield()
            }
        }
    }
}

extension AsyncStream where Element: Sendable {
    /// A sequence whose `produce` is cancelled when its reader goes away.
    static func producing(_ produce: @escaping @Sendable (Continuation) async -> Void) -> AsyncStream {
        AsyncStream { continuation in
            let producer = Task {
                await produce(continuation)
                continuation.finish()
            }
            continuation.onTermination = { _ in producer.cancel() }
        }
    }
}
