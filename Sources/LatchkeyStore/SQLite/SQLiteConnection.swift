import CSQLite
import LatchkeyCoding

/// Used from one serial queue only, which is what makes it safe to send there.
final class SQLiteConnection: Connection, @unchecked Sendable {
    private final class Statement {
        let handle: OpaquePointer
        let isKept: Bool
        private var names: [String] = []

        init(_ handle: OpaquePointer, isKept: Bool) {
            self.handle = handle
            self.isKept = isKept
        }

        /// Ask once it has given a row. After a migration, SQLite compiles `SELECT *` again in its first step.
        var columns: [String] {
            if sqlite3_stmt_status(handle, SQLITE_STMTSTATUS_REPREPARE, 1) > 0 || names.isEmpty {
                names = (0..<sqlite3_column_count(handle)).map { index in
                    sqlite3_column_name(handle, index).map { String(cString: $0) } ?? ""
                }
            }
            return names
        }
    }

    private static let maximumKept = 512
    private static let passingFaults = [
        SQLITE_BUSY, SQLITE_LOCKED, SQLITE_FULL, SQLITE_IOERR, SQLITE_NOMEM, SQLITE_CANTOPEN, SQLITE_READONLY,
        SQLITE_PROTOCOL,
    ]

    private static let isConfigured = latchkey_configure_sqlite()

    let dialect = Dialect.sqlite
    var notices: [CommitNotice] = []
    private(set) var lastFault: StoreError?
    private var handle: OpaquePointer?
    private var statements: [SQL.Key: Statement] = [:]

    init(path: String, isReadOnly: Bool = false) throws {
        _ = Self.isConfigured
        let access = isReadOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE
        try check(sqlite3_open_v2(path, &handle, access | SQLITE_OPEN_NOMUTEX, nil))
        sqlite3_busy_timeout(handle, 5000)
    }

    deinit { close() }

    /// False after a fault that made SQLite roll the whole transaction back by itself.
    var isInTransaction: Bool { handle != nil && sqlite3_get_autocommit(handle) == 0 }

    func close() {
        for statement in statements.values { sqlite3_finalize(statement.handle) }
        statements = [:]
        sqlite3_close(handle)
        handle = nil
    }

    func inTransaction<Value>(_ body: (Transaction) throws -> Value) throws -> Value {
        try execute("BEGIN")
        defer { if isInTransaction { _ = try? execute("ROLLBACK") } }
        let value = try body(Transaction(connection: self))
        try execute("COMMIT")
        return value
    }

    func query(_ sql: SQL) throws -> [Row] {
        var rows: [Row] = []
        try scan(sql) { rows.append($0) }
        return rows
    }

    func enqueue(_ sql: SQL) throws { try execute(sql) }

    func require(_ demand: Demand, orThrow refusal: any Error) throws {
        let isMet =
            switch demand {
            case .change(let sql): try execute(sql) > 0
            case .row(let sql): try !query(sql).isEmpty
            case .noRow(let sql): try query(sql).isEmpty
            }
        guard isMet else { throw refusal }
    }

    func flush() {}

    func liftTimeLimits() {}

    func scan(_ sql: SQL, _ visit: (Row) throws -> Void) throws {
        let statement = try prepared(sql)
        // SQLite reads texts and blobs where they lie, so they are kept together until it has let go of them.
        let byteCount = sql.values.reduce(1) { $0 + $1.byteCount }
        try withUnsafeTemporaryAllocation(of: UInt8.self, capacity: byteCount) { room in
            defer {
                sqlite3_reset(statement.handle)
                sqlite3_clear_bindings(statement.handle)
                if !statement.isKept { sqlite3_finalize(statement.handle) }
            }
            var room = room
            for (index, value) in zip(Int32(1)..., sql.values) {
                try check(bind(value, to: statement.handle, at: index, keepingIn: &room))
            }
            while true {
                let status = sqlite3_step(statement.handle)
                guard status == SQLITE_ROW else { return try check(status) }
                let values = (0..<sqlite3_column_count(statement.handle)).map { column($0, of: statement.handle) }
                try visit(Row(columns: statement.columns, values: values))
            }
        }
    }

    @discardableResult
    func execute(_ sql: SQL) throws -> Int {
        _ = try query(sql)
        return Int(sqlite3_changes(handle))
    }

    private func prepared(_ sql: SQL) throws -> Statement {
        if let statement = statements[sql.key] { return statement }
        guard handle != nil else { throw StoreError.closed }
        var compiled: OpaquePointer?
        try check(sqlite3_prepare_v3(handle, sql.text, -1, UInt32(SQLITE_PREPARE_PERSISTENT), &compiled, nil))
        guard let compiled else { throw StoreError(.damaged, "a statement is empty") }
        let statement = Statement(compiled, isKept: statements.count < Self.maximumKept)
        if statement.isKept { statements[sql.key] = statement }
        return statement
    }

    /// `room` is never used up, since SQLite would take a null pointer for NULL.
    private func bind(
        _ value: SQLValue, to statement: OpaquePointer, at index: Int32,
        keepingIn room: inout UnsafeMutableBufferPointer<UInt8>
    ) -> Int32 {
        let start = UnsafeRawPointer(room.baseAddress)?.assumingMemoryBound(to: CChar.self)
        let count = UInt64(value.byteCount)
        defer { room = UnsafeMutableBufferPointer(rebasing: room[value.byteCount...]) }
        switch value {
        case .null:
            return sqlite3_bind_null(statement, index)
        case .integer(let number):
            return sqlite3_bind_int64(statement, index, number)
        case .text(let text):
            _ = text.withBytes { room.initialize(fromContentsOf: $0) }
            return sqlite3_bind_text64(statement, index, start, count, nil, UInt8(SQLITE_UTF8))
        case .bytes(let bytes):
            _ = room.initialize(fromContentsOf: bytes)
            return sqlite3_bind_blob64(statement, index, start, count, nil)
        }
    }

    private func column(_ index: Int32, of statement: OpaquePointer) -> SQLValue {
        let type = sqlite3_column_type(statement, index)
        if type == SQLITE_NULL { return .null }
        if type == SQLITE_INTEGER { return .integer(sqlite3_column_int64(statement, index)) }
        let start = sqlite3_column_blob(statement, index)
        let bytes = UnsafeRawBufferPointer(start: start, count: Int(sqlite3_column_bytes(statement, index)))
        return type == SQLITE_BLOB ? .bytes(Array(bytes)) : .text(String(decoding: bytes, as: UTF8.self))
    }

    private func check(_ status: Int32) throws {
        guard status != SQLITE_OK, status != SQLITE_DONE else { return }
        let code: StoreError.Code = Self.passingFaults.contains(status & 0xFF) ? .unavailable : .damaged
        var message = "SQLite: " + String(cString: sqlite3_errmsg(handle))
        if status & 0xFF == SQLITE_IOERR { message += " (the disk may be full, or failing)" }
        lastFault = StoreError(code, message)
        throw StoreError(code, message)
    }
}
