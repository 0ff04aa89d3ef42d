import LatchkeyCore
import LatchkeyStore
import LatchkeySupport

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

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
