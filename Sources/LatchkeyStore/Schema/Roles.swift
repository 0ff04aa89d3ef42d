extension Migrations {
    /// The admin role, what the console searches and counts by, and the tables in which an import waits.
    static func roles(_ dialect: Dialect) -> [SQL] {
        [
            "ALTER TABLE users ADD COLUMN admin BIGINT NOT NULL DEFAULT 0",
            "CREATE INDEX users_with_role ON users (username_key) WHERE admin = 1",
            "CREATE INDEX users_by_email ON users (lower(email))",
            "CREATE INDEX audit_of_signins ON audit (occurred_at) WHERE event = 'signin.succeeded'",
            "CREATE INDEX audit_of_failures ON audit (occurred_at) WHERE event = 'signin.failed'",
            """
            CREATE TABLE imports (
                id TEXT PRIMARY KEY, applied BIGINT NOT NULL, entries BIGINT NOT NULL, faults BIGINT NOT NULL,
                users BIGINT NOT NULL, credentials BIGINT NOT NULL, expires_at BIGINT NOT NULL)
            """,
            """
            CREATE TABLE import_users (
                import_id TEXT NOT NULL REFERENCES imports ON DELETE CASCADE, line BIGINT NOT NULL, id TEXT NOT NULL,
                username TEXT NOT NULL, username_key TEXT NOT NULL, display_name TEXT, email TEXT, external_id TEXT,
                disabled BIGINT NOT NULL, credentials BIGINT NOT NULL,
                PRIMARY KEY (import_id, username_key), UNIQUE (import_id, external_id))
            """,
            """
            CREATE TABLE import_credentials (
                import_id TEXT NOT NULL REFERENCES imports ON DELETE CASCADE, line BIGINT NOT NULL, id TEXT NOT NULL,
                user_id TEXT NOT NULL, name TEXT NOT NULL, public_key BYTEA NOT NULL, sign_count BIGINT NOT NULL,
                synced BIGINT NOT NULL, details TEXT NOT NULL, PRIMARY KEY (import_id, id))
            """,
        ]
    }
}
