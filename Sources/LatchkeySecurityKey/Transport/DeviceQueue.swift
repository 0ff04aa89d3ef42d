import Dispatch

/// Runs a device's blocking calls one at a time, off Swift's cooperative threads.
package struct DeviceQueue: Sendable {
    private let queue = DispatchQueue(label: "latchkey.security-key")

    package init() {}

    package func run<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
        try await withCheckedThrowingContinuation { continuation in
            queue.async { continuation.resume(with: Result(catching: work)) }
        }
    }
}

extension Duration {
    /// For `poll` and its like.
    package var pollMilliseconds: Int32 { Int32(min(max(self / .milliseconds(1), 0), 3_600_000)) }
}
