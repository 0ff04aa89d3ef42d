extension Migrations {
    // Times are seconds since 1970, and a truth value is 0 or 1, so that both engines take the same statements.
    static func accountsAndGrants(_ dialect: Dialect) -> [SQL] {
        [
            """
            CREATE TABLE users (
                id TEXT PRIMARY KEY, username TEXT NOT NULL, username_key TEXT NOT NULL UNIQUE, display_name TEXT,
                email TEXT, external_id TEXT UNIQUE, origin TEXT NOT NULL, origin_subject TEXT,
                disabled BIGINT NOT NULL, created_at BIGINT NOT NULL, UNIQUE (origin, origin_subject))
            """,
            """
            CREATE TABLE credentials (
                id TEXT PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE, kind TEXT NOT NULL,
                name TEXT NOT NULL, public_key BYTEA NOT NULL, sign_count BIGINT NOT NULL, synced BIGINT NOT NULL,
                details TEXT NOT NULL, created_at BIGINT NOT NULL, last_used_at BIGINT)
            """,
            "CREATE UNIQUE INDEX credentials_by_user ON credentials (user_id, id)",
            """
            CREATE TABLE invitations (
                token_hash BYTEA PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
                reason TEXT NOT NULL, used BIGINT NOT NULL, expires_at BIGINT NOT NULL)
            """,
            "CREATE INDEX invitations_by_user ON invitations (user_id)",
            "CREATE INDEX invitations_by_expiry ON invitations (expires_at)",
            """
            CREATE TABLE recovery_codes (
                code_hash BYTEA PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE)
            """,
            "CREATE INDEX recovery_codes_by_user ON recovery_codes (user_id)",
            """
            CREATE TABLE sessions (
                id TEXT PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
                credential_id TEXT NOT NULL REFERENCES credentials ON DELETE CASCADE, authentication TEXT NOT NULL,
                expires_at BIGINT NOT NULL)
            """,
            "CREATE INDEX sessions_by_user ON sessions (user_id)",
            "CREATE INDEX sessions_by_credential ON sessions (credential_id)",
            "CREATE INDEX sessions_by_expiry ON sessions (expires_at)",
            // With one key for both, a grant needs no index by credential, which would cost each sign-in a page.
            """
            CREATE TABLE grants (
                id TEXT PRIMARY KEY, user_id TEXT NOT NULL, credential_id TEXT NOT NULL, client_id TEXT NOT NULL,
                scope TEXT NOT NULL, resources TEXT NOT NULL, authentication TEXT NOT NULL, key_thumbprint TEXT,
                refresh_serial BIGINT NOT NULL, previous_serial BIGINT, rotated_at BIGINT NOT NULL,
                created_at BIGINT NOT NULL, last_used_at BIGINT NOT NULL, expires_at BIGINT NOT NULL,
                FOREIGN KEY (user_id, credential_id) REFERENCES credentials (user_id, id) ON DELETE CASCADE)
            """,
            "CREATE INDEX grants_by_user ON grants (user_id)",
            "CREATE INDEX grants_by_expiry ON grants (expires_at)",
            """
            CREATE TABLE consents (
                user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE, client_id TEXT NOT NULL,
                permissions TEXT NOT NULL, PRIMARY KEY (user_id, client_id))
            """,
            """
            CREATE TABLE device_codes (
                id TEXT PRIMARY KEY, user_code_hash BYTEA NOT NULL UNIQUE, request TEXT NOT NULL, state TEXT NOT NULL,
                authentication TEXT, poll_interval BIGINT NOT NULL, polled_at BIGINT, expires_at BIGINT NOT NULL)
            """,
            "CREATE INDEX device_codes_by_expiry ON device_codes (expires_at)",
            "CREATE TABLE spent (id BYTEA PRIMARY KEY, expires_at BIGINT NOT NULL) \(dialect.storedByKey)",
            "CREATE INDEX spent_by_expiry ON spent (expires_at)",
            "CREATE TABLE attempts (id BYTEA PRIMARY KEY, total BIGINT NOT NULL, expires_at BIGINT NOT NULL)",
            "CREATE INDEX attempts_by_expiry ON attempts (expires_at)",
            """
            CREATE TABLE signing_keys (
                id TEXT PRIMARY KEY, algorithm TEXT NOT NULL, encrypted_key BYTEA NOT NULL, signs_from BIGINT NOT NULL,
                signs_until BIGINT)
            """,
            // No foreign keys: the trail outlives what it speaks of.
            """
            CREATE TABLE audit (
                id \(dialect.serialKey), occurred_at BIGINT NOT NULL, event TEXT NOT NULL, user_id TEXT,
                client_id TEXT, address TEXT, details TEXT NOT NULL)
            """,
            "CREATE INDEX audit_by_user ON audit (user_id, id)",
        ] + (dialect == .postgres ? [refuseFunction] : [])
    }

    /// Ends a transaction whose demand is not met.
    private static let refuseFunction: SQL = """
        CREATE OR REPLACE FUNCTION refuse() RETURNS void LANGUAGE plpgsql AS $body$ BEGIN
            RAISE 'Latchkey refuses a request, such as a replayed one; this is no fault' USING ERRCODE = 'LK001';
        END $body$
        """
}
