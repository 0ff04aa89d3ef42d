/// The steps from an empty database to today's schema. A released step is never edited; a change is a new step.
enum Migrations {
    static let steps: [@Sendable (Dialect) -> [SQL]] = [accountsAndGrants, devices, phones, operations, roles]
}

extension Database {
    /// Brings the schema up to date, in one transaction.
    package func migrate() async throws {
        try await write { try $0.migrate(steps: Migrations.steps) }
    }
}

extension Transaction {
    func migrate(steps: [@Sendable (Dialect) -> [SQL]]) throws {
        try run("CREATE TABLE IF NOT EXISTS properties (name TEXT PRIMARY KEY, value TEXT NOT NULL)")
        guard let version = UInt(try property(.schemaVersion) ?? "0") else {
            throw StoreError(.damaged, "the database's schema version is not a number")
        }
        guard version <= steps.count else {
            throw StoreError(
                .newerVersion,
                "the database is from a newer Latchkey (schema \(version); this one knows \(steps.count)): upgrade Latchkey"
            )
        }
        guard version < steps.count else { return }
        for statement in steps.dropFirst(Int(version)).flatMap({ $0(connection.dialect) }) { try run(statement) }
        try setProperty(.schemaVersion, to: String(steps.count))
    }
}
