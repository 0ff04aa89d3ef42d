import Testing

/// Lets only a few of the tests that open a database run at a time.
///
/// Swift Testing starts every test at once. Thousands of databases would use up the process's files, and on PostgreSQL
/// its connections.
package struct HeavyTrait: SuiteTrait, TestTrait, TestScoping {
    private static let gate = Gate(width: 4)

    package var isRecursive: Bool { true }

    /// A recursive trait gets a scope for each test case, which includes making the suite's value.
    package func provideScope(
        for test: Test, testCase: Test.Case?, performing function: @Sendable () async throws -> Void
    ) async throws {
        await Self.gate.enter()
        defer { Self.gate.leave() }
        try await function()
    }
}

extension Trait where Self == HeavyTrait {
    /// For a suite whose tests open a database or a server.
    package static var heavy: Self { Self() }
}
