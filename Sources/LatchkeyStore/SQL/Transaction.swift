/// A consistent view of the database. Each kind of record adds its own calls to this type.
package struct Transaction {
    let connection: any Connection

    func all<Value: Record>(_ sql: SQL) throws -> [Value] {
        try connection.query(sql).map(Value.init(row:))
    }

    func first<Value: Record>(_ sql: SQL) throws -> Value? {
        try connection.query(sql).first.map(Value.init(row:))
    }

    func exists(_ sql: SQL) throws -> Bool {
        try !connection.query(sql).isEmpty
    }

    /// `rows` is what follows FROM.
    func count(_ rows: SQL) throws -> Int64 {
        try connection.query("SELECT COUNT(*) AS total FROM \(rows)").first?["total"] ?? 0
    }

    /// Returns whether any row changed.
    @discardableResult
    func run(_ sql: SQL) throws -> Bool {
        try connection.execute(sql) > 0
    }

    /// For a statement whose result is not needed. On PostgreSQL it costs no round trip of its own.
    func enqueue(_ sql: SQL) throws {
        try connection.enqueue(sql)
    }

    /// A check that costs PostgreSQL no round trip of its own. There it is a later statement or the commit that throws,
    /// so what follows must not act outside the database before a query or `flush`.
    func require(_ demand: Demand, orThrow refusal: any Error) throws {
        try connection.require(demand, orThrow: refusal)
    }

    /// Throws now if anything that was required or queued has failed.
    package func flush() throws {
        try connection.flush()
    }

    /// Lifts the time limits for the rest of this transaction.
    package func allowLongWork() throws {
        try connection.liftTimeLimits()
    }
}

protocol Record {
    init(row: Row) throws
}
