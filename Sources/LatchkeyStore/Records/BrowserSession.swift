/// A sign-in that a browser's cookie stands for.
package struct BrowserSession: Sendable {
    /// The hash of the cookie's value.
    package let id: String
    package let authentication: Authentication
    package let expiresAt: Int64

    package init(id: String, authentication: Authentication, expiresAt: Int64) {
        self.id = id
        self.authentication = authentication
        self.expiresAt = expiresAt
    }
}

extension BrowserSession: Record {
    init(row: Row) throws {
        try self.init(id: row["id"], authentication: row["authentication"], expiresAt: row["expires_at"])
    }
}

extension Transaction {
    package func insert(_ session: BrowserSession) throws {
        let authentication = session.authentication
        try run(
            """
            INSERT INTO sessions (id, user_id, credential_id, authentication, expires_at)
            VALUES (\(session.id), \(authentication.userID), \(authentication.credentialID), \(authentication),
                \(session.expiresAt))
            """)
    }

    package func session(id: String, at now: Int64) throws -> BrowserSession? {
        try first("SELECT * FROM sessions WHERE id = \(id) AND expires_at > \(now)")
    }

    package func sessions(userID: String, at now: Int64) throws -> [BrowserSession] {
        try all(
            "SELECT * FROM sessions WHERE user_id = \(userID) AND expires_at > \(now) ORDER BY expires_at DESC LIMIT 500"
        )
    }

    package func deleteSession(id: String) throws {
        try run("DELETE FROM sessions WHERE id = \(id)")
    }

    /// Ends a browser's sign-in in favour of its next, which is on the same devices whoever makes it.
    package func replaceSession(id: String, by nextID: String) throws {
        try deleteSession(id: id)
        try run("UPDATE device_sessions SET session_id = \(nextID) WHERE session_id = \(id)")
    }

    /// Records that the sign-in is in this device's browser, which several apps may share. False when it has ended.
    package func link(sessionID: String, toDevice deviceID: String) throws -> Bool {
        guard try exists("SELECT id FROM sessions WHERE id = \(sessionID)") else { return false }
        try run(
            """
            DELETE FROM device_sessions WHERE device_id = \(deviceID)
                AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.id = session_id)
            """)
        try run(
            """
            INSERT INTO device_sessions (device_id, session_id) VALUES (\(deviceID), \(sessionID))
            ON CONFLICT DO NOTHING
            """)
        return true
    }

    /// A live device whose browser holds the sign-in. Each app on a phone is a device, so one that the user can revoke
    /// comes first.
    package func deviceID(sessionID: String, userID: String) throws -> String? {
        try connection.query(
            """
            SELECT devices.id FROM device_sessions JOIN devices ON devices.id = device_sessions.device_id
                LEFT JOIN device_users ON device_users.device_id = devices.id AND user_id = \(userID)
            WHERE session_id = \(sessionID) AND devices.revoked_at IS NULL
            ORDER BY COALESCE(active, 0) DESC, last_seen_at DESC, devices.id LIMIT 1
            """
        ).first.map { try $0["id"] }
    }

    /// Ends the sign-ins in a device's browser: one user's, or with nil everyone's.
    package func deleteSessions(deviceID: String, userID: String?) throws {
        let owned: SQL = userID == nil ? "" : "AND user_id = \(userID)"
        try run(
            """
            DELETE FROM sessions
            WHERE id IN (SELECT session_id FROM device_sessions WHERE device_id = \(deviceID)) \(owned)
            """)
    }
}
