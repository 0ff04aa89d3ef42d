extension Settings {
    package var sqlitePath: String { dataFolder + "/latchkey.sqlite" }

    /// Opens the installation's database, and leaves its schema as it is. The caller closes it.
    /// Without `creating`, a missing SQLite file is an error, so that a mistyped folder is not taken for an empty one.
    package func openDatabase(creating: Bool = false) throws -> any Database {
        guard databaseURL == nil else {
            throw SettingsError("the setting database is not supported yet; remove it to use SQLite")
        }
        guard creating || FileManager.default.fileExists(atPath: sqlitePath) else {
            throw SettingsError("there is no database at \(sqlitePath); name the server's folder with --data")
        }
        try SystemFile.makeFolder(dataFolder)
        return try SQLiteDatabase(path: sqlitePath)
    }
}
