import LatchkeyCore
import LatchkeyStore
import LatchkeySupport

extension Settings {
    var dataFolder: String { data.path }

    /// Opens the database for a server, and makes it at the first start. The caller closes it.
    package func openDatabaseToServe() async throws -> any Database {
        if let database = try await openUsedDatabase() { return database }
        if databaseURL == nil {
            try SystemFile.makeFolder(data.path)
            try SQLiteFile(path: data.databasePath).create()
        }
        return try openDatabase()
    }

    /// Whether nothing has been served from the data folder yet. Throws if something has, and the database is empty.
    func isFirstStart() async throws -> Bool {
        let database = try await openUsedDatabase()
        await database?.close()
        return database == nil
    }

    /// Nil before the first start.
    private func openUsedDatabase() async throws -> (any Database)? {
        if databaseURL == nil { try data.requireUnambiguous() }
        guard data.hasBeenUsed else { return nil }
        let database = try openDatabase()
        do {
            guard try await database.read({ try $0.schemaVersion() }) > 0 else { throw lostDatabase }
            return database
        } catch {
            await database.close()
            throw error
        }
    }

    /// Opens a database that is there already, and leaves its schema as it is. The caller closes it.
    package func openDatabase(use: DatabaseUse = .shared) throws -> any Database {
        if let postgres = try openPostgres(use: use) { return postgres }
        try requireSQLiteFile()
        return try SQLiteDatabase(path: data.databasePath, use: use)
    }

    /// Nil when the installation uses SQLite.
    package func openPostgres(use: DatabaseUse) throws -> PostgresDatabase? {
        do {
            return try databaseURL.map {
                try PostgresDatabase(url: $0, connections: Int(capacity.databaseConnections), use: use)
            }
        } catch {
            throw SettingsError("the setting database is wrong: \(error)")
        }
    }

    package func requireSQLiteFile() throws {
        try data.requireUnambiguous()
        guard SQLiteFile(path: data.databasePath).isMissingOrEmpty else { return }
        guard data.hasBeenUsed, databaseURL == nil else {
            throw SettingsError("there is no database at \(data.databasePath); name the server's folder with --data")
        }
        throw lostDatabase
    }

    private var lostDatabase: SettingsError {
        let problem =
            databaseURL == nil
            ? "\(data.databasePath) is missing or empty: put it back, set database if it is in PostgreSQL"
            : "the PostgreSQL database is empty: correct the setting database, run 'latchkey migrate' if it is in SQLite"
        return SettingsError(
            "the data folder \(data.path) has been used, but \(problem), or run 'latchkey restore FILE'. "
                + "For a new, empty installation, set data to a new folder")
    }

    /// A revocation that a power cut can undo is none, so only a trial on loopback may do without.
    package func requireDurability(of database: any Database) async throws {
        guard !site.isLoopback, try await !database.readAtLength({ try $0.commitsDurably() }) else { return }
        throw SettingsError("a power cut could undo a revocation or damage the database; set fsync = on in PostgreSQL")
    }
}
