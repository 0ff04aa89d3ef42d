import LatchkeyCoding

/// A store that forgets everything when the process ends.
public final class MemoryStateStore: StateStore {
    private let items = Locked<[String: [UInt8]]>([:])
    private let locks = TaskLocks()

    public init() {}

    public func read(_ name: String) -> [UInt8]? {
        items.withLock { $0[name] }
    }

    public func write(_ name: String, _ value: [UInt8]?) {
        items.withLock { $0[name] = value }
    }

    public func withLock<Result: Sendable>(_ name: String, _ body: @Sendable () async throws -> Result) async throws
        -> Result
    {
        try await locks.withLock(name, body)
    }
}
