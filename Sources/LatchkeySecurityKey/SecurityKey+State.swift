import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension SecurityKey {
    /// What a connection is doing. More states may be added.
    public struct State: RawRepresentable, Sendable, Hashable {
        public let rawValue: String

        public init(rawValue: String) {
            self.rawValue = rawValue
        }

        /// Connected, with no request under way.
        public static let idle = Self(rawValue: "idle")
        /// The key has a request.
        public static let working = Self(rawValue: "working")
        /// The key waits for a touch or a finger.
        public static let waitingForTouch = Self(rawValue: "waiting_for_touch")
        /// Closed, or pulled away. It is the last state.
        public static let disconnected = Self(rawValue: "disconnected")
    }

    /// The state as last seen.
    public var state: State { observers.current }

    /// The present state, then each change, ending with `disconnected`. While the stream is kept, an idle key is
    /// watched, so that pulling it away shows without a request.
    public func states() -> AsyncStream<State> {
        let watcher = Task { [weak self] in
            repeat { try await Task.sleep(for: .milliseconds(250)) } while await self?.isStillPresent() == true
        }
        return observers.stream { watcher.cancel() }
    }

    func isStillPresent() async -> Bool {
        // In a task of its own, since a watcher that is cancelled in mid-check must not cost the connection.
        _ = await Task { try await takingTurn { try await overChannel { try await channel.checkPresence() } } }.result
        return state != .disconnected
    }
}

/// Holds a connection's state, and tells the streams that follow it.
final class StateObservers: Sendable {
    private typealias Streams = [UUID: AsyncStream<SecurityKey.State>.Continuation]

    private let shared = Locked((state: SecurityKey.State.idle, streams: Streams()))

    deinit { change(to: .disconnected) }

    var current: SecurityKey.State { shared.withLock { $0.state } }

    /// Returns whether this was a change.
    @discardableResult
    func change(to state: SecurityKey.State) -> Bool {
        let told: Streams? = shared.withLock { shared in
            guard shared.state != state, shared.state != .disconnected else { return nil }
            shared.state = state
            for stream in shared.streams.values { stream.yield(state) }
            return shared.streams
        }
        // Finishing calls `onTermination`, which takes the lock.
        if state == .disconnected, let told { for stream in told.values { stream.finish() } }
        return told != nil
    }

    func stream(onEnd: @escaping @Sendable () -> Void) -> AsyncStream<SecurityKey.State> {
        let id = UUID()
        let (stream, continuation) = AsyncStream<SecurityKey.State>.makeStream(bufferingPolicy: .bufferingNewest(64))
        continuation.onTermination = { [shared] _ in
            shared.withLock { $0.streams[id] = nil }
            onEnd()
        }
        let state = shared.withLock { shared in
            shared.streams[id] = continuation
            continuation.yield(shared.state)
            return shared.state
        }
        if state == .disconnected { continuation.finish() }
        return stream
    }
}
