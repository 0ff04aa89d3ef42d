/// Users who arrive in batches, and wait apart from the real ones until all of them can be added at once.
package struct UserImport: Sendable {
    package let id: String
    package var isApplied = false
    /// How many entries have arrived, and how many of those were refused.
    package var entries: Int64 = 0
    package var faults: Int64 = 0
    package var users: Int64 = 0
    package var credentials: Int64 = 0
    package let expiresAt: Int64

    package init(id: String, expiresAt: Int64) {
        self.id = id
        self.expiresAt = expiresAt
    }
}

extension UserImport: Record {
    init(row: Row) throws {
        try self.init(id: row["id"], expiresAt: row["expires_at"])
        isApplied = try row["applied"]
        entries = try row["entries"]
        faults = try row["faults"]
        users = try row["users"]
        credentials = try row["credentials"]
    }
}

/// A user who waits in an import.
package struct StagedUser: Sendable, Record {
    /// Where in the file the user first stood.
    package let line: Int64
    package let user: User
    package let credentialCount: Int64

    init(row: Row) throws {
        var user = try User(
            id: row["id"], username: row["username"], usernameKey: row["username_key"], origin: "import", createdAt: 0)
        user.displayName = try row["display_name"]
        user.email = try row["email"]
        user.externalID = try row["external_id"]
        user.isDisabled = try row["disabled"]
        self.user = user
        line = try row["line"]
        credentialCount = try row["credentials"]
    }
}

extension Transaction {
    /// Also clears away the imports that were abandoned.
    package func insert(_ new: UserImport, at now: Int64) throws {
        try allowLongWork()
        try run("DELETE FROM imports WHERE expires_at < \(now)")
        try run(
            """
            INSERT INTO imports (id, applied, entries, faults, users, credentials, expires_at)
            VALUES (\(new.id), 0, 0, 0, 0, 0, \(new.expiresAt))
            """)
    }

    package func userImport(id: String, at now: Int64) throws -> UserImport? {
        try first("SELECT * FROM imports WHERE id = \(id) AND expires_at > \(now)")
    }

    package func update(_ state: UserImport) throws {
        try run(
            """
            UPDATE imports SET applied = \(state.isApplied), entries = \(state.entries), faults = \(state.faults),
                users = \(state.users), credentials = \(state.credentials)
            WHERE id = \(state.id)
            """)
    }

    package func deleteImport(id: String) throws {
        try allowLongWork()
        try run("DELETE FROM imports WHERE id = \(id)")
    }

    package func stagedUser(importID: String, usernameKey: UsernameKey) throws -> StagedUser? {
        try first("SELECT * FROM import_users WHERE import_id = \(importID) AND username_key = \(usernameKey)")
    }

    package func stagedLine(importID: String, externalID: String) throws -> Int64? {
        try connection.query(
            "SELECT line FROM import_users WHERE import_id = \(importID) AND external_id = \(externalID)"
        )
        .first?["line"]
    }

    package func stagedLine(importID: String, credentialID: String) throws -> Int64? {
        try connection.query(
            "SELECT line FROM import_credentials WHERE import_id = \(importID) AND id = \(credentialID)"
        )
        .first?["line"]
    }

    /// Adds the user, or if they wait already, only notes how many credentials they now have.
    package func stage(_ user: User, credentialCount: Int64, importID: String, line: Int64) throws {
        try run(
            """
            INSERT INTO import_users (import_id, line, id, username, username_key, display_name, email, external_id,
                disabled, credentials)
            VALUES (\(importID), \(line), \(user.id), \(user.username), \(user.usernameKey), \(user.displayName),
                \(user.email), \(user.externalID), \(user.isDisabled), \(credentialCount))
            ON CONFLICT (import_id, username_key) DO UPDATE SET credentials = excluded.credentials
            """)
    }

    package func stage(_ credential: Credential, importID: String, line: Int64) throws {
        try run(
            """
            INSERT INTO import_credentials (import_id, line, id, user_id, name, public_key, sign_count, synced, details)
            VALUES (\(importID), \(line), \(credential.id), \(credential.userID), \(credential.name),
                \(credential.publicKey), \(credential.signCount), \(credential.isSynced), \(credential.details.object))
            """)
    }

    /// Some of the lines whose username, external ID or credential someone else has taken since they arrived.
    package func linesInConflict(importID: String, limit: Int64) throws -> [Int64] {
        let joins: [SQL] = [
            "import_users AS staged JOIN users ON users.username_key = staged.username_key",
            "import_users AS staged JOIN users ON users.external_id = staged.external_id",
            "import_credentials AS staged JOIN credentials ON credentials.id = staged.id",
        ]
        let rows = try joins.flatMap {
            try connection.query("SELECT staged.line FROM \($0) WHERE staged.import_id = \(importID) LIMIT \(limit)")
        }
        return try Set(rows.map { try $0["line"] }).sorted()
    }

    /// Makes the waiting users and credentials real. The rows never leave the database, however many there are.
    package func applyImport(id: String, at now: Int64) throws {
        try run(
            """
            INSERT INTO users (id, username, username_key, display_name, email, external_id, origin, disabled, created_at)
            SELECT id, username, username_key, display_name, email, external_id, 'import', disabled, CAST(\(now) AS BIGINT)
            FROM import_users WHERE import_id = \(id)
            """)
        try run(
            """
            INSERT INTO credentials (id, user_id, kind, name, public_key, sign_count, synced, details, created_at)
            SELECT id, user_id, 'webauthn', name, public_key, sign_count, synced, details, CAST(\(now) AS BIGINT)
            FROM import_credentials WHERE import_id = \(id)
            """)
        for table: SQL in ["import_users", "import_credentials"] {
            try run("DELETE FROM \(table) WHERE import_id = \(id)")
        }
    }
}
