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

    package func deleteSession(id: String) throws {
        try run("DELETE FROM sessions WHERE id = \(id)")
    }
}
