/// Keeps small secrets, such as tokens, across runs of the app.
public protocol StateStore: Sendable {
    /// Nil means that there is no such item. A store that cannot tell, such as a locked Keychain, throws.
    func read(_ name: String) async throws -> [UInt8]?

    /// Replaces the item as a whole, or removes it when given nil. Returns once the change would survive a crash.
    func write(_ name: String, _ value: [UInt8]?) async throws

    /// Runs `body` while no other task or process runs one under this name. It is not re-entrant.
    func withLock<Result: Sendable>(_ name: String, _ body: @Sendable () async throws -> Result) async throws -> Result
}
