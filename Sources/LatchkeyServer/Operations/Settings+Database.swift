extension Settings {
    package var sqlitePath: String { dataFolder + "/latchkey.sqlite" }

    /// Opens the installation's database, and leaves its schema as it is. The caller closes it.
    /// Without `creating`, a missing SQLite file is an error, so that a mistyped folder is not taken for an empty one.
    package func openDatabase(creating: Bool = false) throws -> any Database {
        if let postgres = try openPostgres(use: .shared) { return postgres }
        if creating { try SystemFile.makeFolder(dataFolder) } else { try requireSQLiteFile() }
        return try SQLiteDatabase(path: sqlitePath)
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
        guard FileManager.default.fileExists(atPath: sqlitePath) else {
            throw SettingsError("there is no database at \(sqlitePath); name the server's folder with --data")
        }
    }

    package func databaseWarning(environment: [String: String]) -> String? {
        guard let databaseURL, (try? PostgresAddress(url: databaseURL))?.isExposed(environment: environment) == true
        else { return nil }
        return
            "the database is on another machine, and its certificate is not checked; add sslmode=verify-full to its URL"
    }
}

extension ServerSecrets {
    /// The server's secret alone, for a command that works on the database. It makes nothing.
    package init(existingIn settings: Settings, environment: [String: String]) throws {
        let file = settings.dataFolder + "/secret"
        guard environment["LATCHKEY_SECRET"] != nil || FileManager.default.fileExists(atPath: file) else {
            throw SettingsError("the server's secret is needed: set LATCHKEY_SECRET to it, or put its file at \(file)")
        }
        self.init(
            adminToken: Random.token(), master: try (environment["LATCHKEY_SECRET"] ?? TextFile.read(file)).trimmed)
    }

    package var backupKeys: Backup.Keys {
        get throws { try Backup.Keys(secretCheck: key(for: "check").base64URL, macKey: key(for: "backups")) }
    }
}
