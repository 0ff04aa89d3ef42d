#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// A copy of an installation at one moment. Whatever the engine, it is a SQLite file, with a MAC of all that it holds.
package struct Backup: Sendable {
    /// What the server's secret gives.
    package struct Keys: Sendable {
        let secretCheck: String
        let macKey: [UInt8]

        package init(secretCheck: String, macKey: [UInt8]) {
            self.secretCheck = secretCheck
            self.macKey = macKey
        }
    }

    private static let format: Int64 = 1

    let path: String
    let keys: Keys
    let progress: ProgressReport

    package init(path: String, keys: Keys, progress: @escaping ProgressReport) {
        self.path = path
        self.keys = keys
        self.progress = progress
    }

    /// Holds up no writer. The file appears only once it is whole, read back and durable.
    package func take(of database: any Database, at now: Int64) async throws -> RowCounts {
        try await database.readAtLength { source in
            if try source.schemaVersion() > 0 { try requireSecret(of: source, called: "database") }
            let draft = try DraftDatabase(for: path)
            let counts = try draft.write { file in
                let counts = try file.fill(from: source, progress: progress)
                try file.run(
                    "CREATE TABLE backup (format BIGINT NOT NULL, taken_at BIGINT NOT NULL, mac BYTEA NOT NULL)")
                try file.run("INSERT INTO backup VALUES (\(Self.format), \(now), \(mac(of: file, takenAt: now)))")
                return counts
            }
            try draft.publish()
            return counts
        }
    }

    /// Checks the file, and gives it to `body` with the time at which it was taken.
    func open<Value>(_ body: (Transaction, _ takenAt: Int64) throws -> Value) throws -> Value {
        guard access(path, R_OK) == 0 else { throw SystemFailure("read \(path)") }
        return try SQLiteConnection(path: path, isReadOnly: true).inTransaction { file in
            try body(file, verify(file))
        }
    }

    private func verify(_ file: Transaction) throws -> Int64 {
        guard let label = try? file.connection.query("SELECT * FROM backup").first else {
            throw StoreError(.damaged, "\(path) is cut short or damaged, or was not made by 'latchkey backup'")
        }
        guard try label["format"] <= Self.format else {
            throw StoreError(.newerVersion, "the backup is from a newer Latchkey: upgrade Latchkey")
        }
        try requireSecret(of: file, called: "backup")
        let takenAt: Int64 = try label["taken_at"]
        guard try mac(of: file, takenAt: takenAt).isSameSecret(as: label["mac"]) else {
            throw StoreError(.damaged, "\(path) has been damaged or changed since it was made")
        }
        return takenAt
    }

    private func requireSecret(of transaction: Transaction, called name: String) throws {
        guard try transaction.property(.secretCheck) == keys.secretCheck else {
            throw StoreError(
                .damaged,
                "the \(name) was made under another secret: set LATCHKEY_SECRET to it, or put back the data folder's secret file"
            )
        }
    }

    /// Chained over blocks of rows, so that it needs little memory.
    private func mac(of file: Transaction, takenAt: Int64) throws -> [UInt8] {
        var block = Self.format.bigEndianBytes + takenAt.bigEndianBytes
        let tables = try Catalog.tables(version: file.schemaVersion())
        try file.visitRows(of: tables, step: "Verifying", progress: progress) { table, row in
            for value in [.text(table.name)] + row.values { block += value.unambiguousBytes }
            if block.count > 1 << 16 { block = Hash.sha256.hmac([0] + block, key: keys.macKey) }
        }
        return Hash.sha256.hmac([1] + block, key: keys.macKey)
    }
}

extension SQLValue {
    fileprivate var unambiguousBytes: [UInt8] {
        let tagged = { (tag: UInt8, bytes: [UInt8]) in [tag] + Int64(bytes.count).bigEndianBytes + bytes }
        return switch self {
        case .null: [0]
        case .integer(let number): [1] + number.bigEndianBytes
        case .text(let text): tagged(2, text.bytes)
        case .bytes(let bytes): tagged(3, bytes)
        }
    }
}
