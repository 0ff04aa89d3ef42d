import LatchkeyCoding

extension Migrations {
    /// Suspensions, what made each thing, and what has ended.
    static func lifecycle(_ dialect: Dialect) -> [SQL] {
        lifecycleTables(dialect) + sheetsOfCodes + invitationMakers(dialect) + [lostCredentials(dialect), lostDevices]
    }

    private static func lifecycleTables(_ dialect: Dialect) -> [SQL] {
        [
            "ALTER TABLE credentials ADD COLUMN suspension TEXT",
            "ALTER TABLE credentials ADD COLUMN origin TEXT NOT NULL DEFAULT '{}'",
            "ALTER TABLE credentials ADD COLUMN epoch BIGINT NOT NULL DEFAULT 0",
            "ALTER TABLE credentials ADD COLUMN counted_at BIGINT NOT NULL DEFAULT 0",
            "ALTER TABLE credentials ADD COLUMN has_verified BIGINT",
            "UPDATE credentials SET has_verified = 1 WHERE kind = 'uaf'",
            "ALTER TABLE devices ADD COLUMN suspension TEXT",
            "CREATE INDEX suspended_devices ON devices (id) WHERE suspension IS NOT NULL",
            "ALTER TABLE device_users ADD COLUMN suspension TEXT",
            "ALTER TABLE device_users ADD COLUMN retired BIGINT NOT NULL DEFAULT 0",
            "ALTER TABLE sessions ADD COLUMN browser TEXT",
            "ALTER TABLE sessions ADD COLUMN address TEXT",
            "ALTER TABLE grants ADD COLUMN session_id TEXT",
            "CREATE INDEX grants_by_session ON grants (session_id) WHERE session_id IS NOT NULL",
            "ALTER TABLE consents ADD COLUMN origin TEXT NOT NULL DEFAULT '{}'",
            "ALTER TABLE consents ADD COLUMN created_at BIGINT",
            "ALTER TABLE invitations ADD COLUMN origin TEXT NOT NULL DEFAULT '{}'",
            "ALTER TABLE invitations ADD COLUMN created_at BIGINT",
            """
            CREATE TABLE recovery_sheets (
                user_id TEXT PRIMARY KEY REFERENCES users ON DELETE CASCADE, id TEXT NOT NULL, origin TEXT NOT NULL,
                suspension TEXT, created_at BIGINT NOT NULL)
            """,
            // These two have no foreign keys, since they outlive what they speak of.
            """
            CREATE TABLE lineage (
                number \(dialect.serialKey),
                maker_user_id TEXT NOT NULL, maker_kind TEXT NOT NULL, maker_id TEXT NOT NULL, maker_name TEXT,
                user_id TEXT NOT NULL, kind TEXT NOT NULL, id TEXT NOT NULL, listed BIGINT NOT NULL,
                made_at BIGINT NOT NULL, expires_at BIGINT NOT NULL)
            """,
            "CREATE INDEX lineage_by_maker ON lineage (maker_user_id)",
            "CREATE INDEX lineage_by_user ON lineage (user_id)",
            "CREATE INDEX lineage_by_device ON lineage (maker_id) WHERE maker_kind = 'device'",
            "CREATE INDEX lineage_by_expiry ON lineage (expires_at)",
            """
            CREATE TABLE endings (
                user_id TEXT NOT NULL, kind TEXT NOT NULL, id TEXT NOT NULL, ended_at BIGINT NOT NULL,
                PRIMARY KEY (kind, id, user_id))
            """,
        ]
    }

    /// Only the audit trail knows of the credentials that have ended so far. One that went with its device has no
    /// record of that, but has one of being added.
    private static func lostCredentials(_ dialect: Dialect) -> SQL {
        """
        INSERT INTO endings (user_id, kind, id, ended_at)
        SELECT user_id, 'credential', credential_id, MAX(occurred_at) FROM (
            SELECT user_id, occurred_at, \(dialect.member("credential_id", of: "details")) AS credential_id FROM audit
            WHERE event IN ('credential.added', 'credential.removed') AND user_id IS NOT NULL) AS named
        WHERE credential_id IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM credentials WHERE credentials.id = named.credential_id)
        GROUP BY user_id, credential_id
        """
    }

    /// The record of a credential's being added may have expired, but the revocation of its device stays.
    private static let lostDevices: SQL = """
        INSERT INTO endings (user_id, kind, id, ended_at)
        SELECT user_id, 'enrolment', user_id, MAX(revoked_at) FROM device_users WHERE revoked_at IS NOT NULL GROUP BY user_id
        """

    /// Each user's codes become a sheet, which is named for the user. The audit trail may still know when it was made.
    private static let sheetsOfCodes: [SQL] = [
        """
        INSERT INTO recovery_sheets (user_id, id, origin, created_at)
        SELECT user_id, user_id,
            COALESCE('{"makers":[{"kind":"device","id":"' || MAX(device_id) || '","user_id":"' || user_id || '"}]}', '{}'),
            COALESCE(
                (SELECT MAX(occurred_at) FROM audit
                    WHERE audit.user_id = recovery_codes.user_id AND event = 'recovery.codes_made'),
                (SELECT created_at FROM users WHERE users.id = recovery_codes.user_id))
        FROM recovery_codes GROUP BY user_id
        """,
        """
        INSERT INTO lineage (maker_user_id, maker_kind, maker_id, user_id, kind, id, listed, made_at, expires_at)
        SELECT DISTINCT sheets.user_id, 'device', device_id, sheets.user_id, 'recovery_codes', sheets.id, 1,
            created_at, created_at + 7776000
        FROM recovery_codes JOIN recovery_sheets AS sheets ON sheets.user_id = recovery_codes.user_id
        WHERE device_id IS NOT NULL
        """,
        """
        UPDATE device_users SET retired = 1 WHERE active = 0 AND EXISTS (
            SELECT 1 FROM recovery_codes
            WHERE recovery_codes.device_id = device_users.device_id AND recovery_codes.user_id = device_users.user_id)
        """,
        "DROP INDEX recovery_codes_by_device",
        "ALTER TABLE recovery_codes DROP COLUMN device_id",
    ]

    /// An invitation's terms named its maker, and it was refused for as long as that was gone. Now the ending is stored.
    private static func invitationMakers(_ dialect: Dialect) -> [SQL] {
        let inviter = dialect.member("inviter", of: "terms")
        let admin = dialect.member("admin", of: "terms")
        let makers: [(kind: SQL, id: SQL, userID: SQL, live: SQL)] = [
            ("credential", inviter, "user_id", "SELECT id FROM credentials"),
            ("staff", admin, admin, "SELECT id FROM users WHERE admin = 1 AND disabled = 0"),
        ]
        return makers.flatMap { kind, id, userID, live -> [SQL] in
            [
                "UPDATE invitations SET cancelled = 1 WHERE used = 0 AND \(id) IS NOT NULL AND \(id) NOT IN (\(live))",
                """
                UPDATE invitations
                SET origin = '{"makers":[{"kind":"\(kind)","id":"' || \(id) || '","user_id":"' || \(userID) || '"}]}'
                WHERE \(id) IS NOT NULL
                """,
                """
                INSERT INTO lineage (maker_user_id, maker_kind, maker_id, user_id, kind, id, listed, made_at, expires_at)
                SELECT \(userID), '\(kind)', \(id), user_id, 'invitation', \(dialect.hex(of: "token_hash")), 0, 0, expires_at
                FROM invitations WHERE \(id) IS NOT NULL AND used = 0 AND cancelled = 0
                """,
            ]
        }
    }
}
