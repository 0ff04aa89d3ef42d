extension Migrations {
    static func devices(_ dialect: Dialect) -> [SQL] {
        [
            """
            CREATE TABLE devices (
                id TEXT PRIMARY KEY, key_thumbprint TEXT NOT NULL UNIQUE, platform TEXT NOT NULL, name TEXT NOT NULL,
                reported_id TEXT, created_at BIGINT NOT NULL, last_seen_at BIGINT NOT NULL, revoked_at BIGINT)
            """,
            """
            CREATE TABLE device_users (
                device_id TEXT NOT NULL REFERENCES devices ON DELETE CASCADE,
                user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE, active BIGINT NOT NULL,
                tied_at BIGINT NOT NULL, revoked_at BIGINT, PRIMARY KEY (device_id, user_id))
            """,
            "CREATE INDEX device_users_by_user ON device_users (user_id, device_id)",
            // It has no foreign key to sessions, which a restore may leave out.
            """
            CREATE TABLE device_sessions (
                device_id TEXT NOT NULL REFERENCES devices ON DELETE CASCADE,
                session_id TEXT NOT NULL, PRIMARY KEY (device_id, session_id))
            """,
            """
            CREATE TABLE instances (
                id TEXT PRIMARY KEY, device_id TEXT NOT NULL REFERENCES devices ON DELETE CASCADE,
                client_id TEXT NOT NULL, tag TEXT NOT NULL UNIQUE, public_key BYTEA NOT NULL, app_id TEXT NOT NULL,
                level TEXT NOT NULL, counter BIGINT NOT NULL, details TEXT NOT NULL)
            """,
            "CREATE INDEX instances_by_device ON instances (device_id)",
            """
            CREATE TABLE instance_keys (
                thumbprint TEXT PRIMARY KEY, instance_id TEXT NOT NULL REFERENCES instances ON DELETE CASCADE,
                bound_at BIGINT NOT NULL)
            """,
            "CREATE INDEX instance_keys_by_instance ON instance_keys (instance_id, bound_at)",
            """
            CREATE TABLE instance_certificates (
                instance_id TEXT NOT NULL REFERENCES instances ON DELETE CASCADE, serial TEXT NOT NULL,
                PRIMARY KEY (instance_id, serial))
            """,
            "CREATE INDEX instance_certificates_by_serial ON instance_certificates (serial)",
            "ALTER TABLE credentials ADD COLUMN device_id TEXT",
            "ALTER TABLE credentials ADD COLUMN client_id TEXT",
            "ALTER TABLE credentials ADD COLUMN instance_id TEXT",
            "CREATE INDEX credentials_by_device ON credentials (device_id) WHERE device_id IS NOT NULL",
            "ALTER TABLE recovery_codes ADD COLUMN device_id TEXT",
            "CREATE INDEX recovery_codes_by_device ON recovery_codes (device_id) WHERE device_id IS NOT NULL",
            "ALTER TABLE grants ADD COLUMN device_id TEXT",
            "ALTER TABLE grants ADD COLUMN instance_id TEXT",
            "ALTER TABLE grants ADD COLUMN instance_key TEXT",
            "CREATE INDEX grants_by_device ON grants (device_id) WHERE device_id IS NOT NULL",
        ]
    }
}
