extension Migrations {
    static func phones(_ dialect: Dialect) -> [SQL] {
        [
            """
            CREATE TABLE phones (
                device_id TEXT PRIMARY KEY REFERENCES devices ON DELETE CASCADE, key_thumbprint TEXT NOT NULL UNIQUE,
                client_id TEXT NOT NULL, instance_id TEXT, push_service TEXT, encrypted_push BYTEA)
            """,
            """
            CREATE TABLE prompts (
                id TEXT PRIMARY KEY, kind TEXT NOT NULL, user_id TEXT REFERENCES users ON DELETE CASCADE,
                device_id TEXT, token_hash BYTEA UNIQUE, request TEXT NOT NULL, state TEXT NOT NULL,
                authentication TEXT, evidence TEXT, polled_at BIGINT, created_at BIGINT NOT NULL,
                deadline BIGINT NOT NULL, expires_at BIGINT NOT NULL)
            """,
            "CREATE INDEX prompts_by_user ON prompts (user_id, deadline)",
            "CREATE INDEX prompts_by_device ON prompts (device_id) WHERE device_id IS NOT NULL",
            "CREATE INDEX prompts_by_expiry ON prompts (expires_at)",
            """
            CREATE TABLE pushes (
                id TEXT PRIMARY KEY, device_id TEXT NOT NULL REFERENCES devices ON DELETE CASCADE,
                user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE, type TEXT NOT NULL, subject TEXT NOT NULL,
                attempts BIGINT NOT NULL, due_at BIGINT NOT NULL, expires_at BIGINT NOT NULL)
            """,
            "CREATE INDEX pushes_by_due_time ON pushes (due_at)",
            "CREATE INDEX pushes_by_device ON pushes (device_id)",
            "CREATE INDEX pushes_by_user ON pushes (user_id)",
            "CREATE INDEX pushes_by_expiry ON pushes (expires_at)",
            "ALTER TABLE invitations ADD COLUMN terms TEXT NOT NULL DEFAULT '{}'",
            "ALTER TABLE invitations ADD COLUMN wrong_codes BIGINT NOT NULL DEFAULT 0",
            "ALTER TABLE invitations ADD COLUMN opened BIGINT NOT NULL DEFAULT 0",
            "ALTER TABLE invitations ADD COLUMN cancelled BIGINT NOT NULL DEFAULT 0",
            "ALTER TABLE signing_keys ADD COLUMN signed_receipts BIGINT NOT NULL DEFAULT 0",
        ]
    }
}
