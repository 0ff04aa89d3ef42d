import LatchkeyCore

/// The part of a store whose names begin with a prefix.
struct PrefixedStore: StateStore {
    let prefix: String
    let store: any StateStore

    func read(_ name: String) async throws -> [UInt8]? { try await store.read(prefix + name) }
    func write(_ name: String, _ value: [UInt8]?) async throws { try await store.write(prefix + name, value) }

    func withLock<Result: Sendable>(_ name: String, _ body: @Sendable () async throws -> Result) async throws -> Result
    {
        try await store.withLock(prefix + name, body)
    }
}
