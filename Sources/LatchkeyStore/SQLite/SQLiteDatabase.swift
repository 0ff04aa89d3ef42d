import Dispatch

/// The embedded engine: one file in WAL mode, with one writer and a few readers.
package final class SQLiteDatabase: Database {
    private struct Reader {
        let connection: SQLiteConnection
        let queue = DispatchQueue(label: "latchkey.sqlite.reader")
    }

    private let writer: SQLiteWriter
    private let readers: [Reader]
    private let readCount = Locked<UInt>(0)

    /// Makes the file if it is missing, for its owner alone.
    package init(path: String) throws {
        try SystemFile.createIfMissing(path, contents: [])
        let connection = try SQLiteConnection(path: path)
        for setting: SQL in ["journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"] {
            try connection.execute("PRAGMA \(setting)")
        }
        writer = SQLiteWriter(connection)
        readers = try (0..<2).map { _ in
            let connection = try SQLiteConnection(path: path)
            try connection.execute("PRAGMA query_only = ON")
            return Reader(connection: connection)
        }
    }

    package func read<Value: Sendable>(_ body: @escaping @Sendable (Transaction) throws -> Value) async throws -> Value
    {
        let turn = readCount.withLock { count in
            count &+= 1
            return count
        }
        return try await use(readers[Int(turn % UInt(readers.count))]) { connection in
            try connection.execute("BEGIN")
            defer { _ = try? connection.execute("COMMIT") }
            return try body(Transaction(connection: connection))
        }
    }

    @discardableResult
    package func write<Value: Sendable>(_ body: @escaping @Sendable (Transaction) throws -> Value) async throws -> Value
    {
        try await writer.write(body)
    }

    package func close() async {
        for reader in readers { try? await use(reader) { $0.close() } }
        await writer.close()
    }

    private func use<Value: Sendable>(
        _ reader: Reader, _ body: @escaping @Sendable (SQLiteConnection) throws -> Value
    ) async throws -> Value {
        try await withCheckedThrowingContinuation { continuation in
            reader.queue.async { continuation.resume(with: Result { try body(reader.connection) }) }
        }
    }
}
