import LatchkeyCoding

/// The session that a web app has opened on a grant's ID token, and that a logout token ends.
///
/// It has no row of its own. The grant's row is kept past its expiry, so whatever would have ended the grant still finds
/// it. The triggers of `Migrations.appSessions` then queue the logout.
package struct AppSession: Sendable {
    /// Each client has a destination in the outbox, whose name is this and its ID.
    package static let destinationPrefix = "logout "

    /// When the sweep may take a grant's row. An index holds the same expression, word for word.
    static let endOfGrantRow: SQL = "(CASE WHEN kept_until > expires_at THEN kept_until ELSE expires_at END)"
    /// Of a row in the outbox.
    static let isLogout: SQL = "destination LIKE \(destinationPrefix + "%")"

    package let grantID: String
    package let userID: String

    /// A logout's destination, content and expiry. It waits for a week longer than the grant would have been kept, and names its
    /// user only in the content, so that it outlives them. The triggers hold it too, so a change takes a migration step.
    static func logoutMessage(about grant: SQL, _ dialect: Dialect) -> SQL {
        let object: SQL = dialect == .sqlite ? "json_object" : "json_build_object"
        return """
            'logout ' || \(grant).client_id AS destination,
            CAST(\(object)('sub', \(grant).user_id, 'sid', \(grant).id) AS TEXT) AS content,
            604800 + CASE WHEN \(grant).kept_until > \(grant).expires_at THEN \(grant).kept_until
                ELSE \(grant).expires_at END AS expires_at
            """
    }

    /// Nil for a message that is no logout.
    package init?(endedBy message: OutboxMessage) {
        guard let grantID = message.content["sid"]?.string, let userID = message.content["sub"]?.string else {
            return nil
        }
        self.grantID = grantID
        self.userID = userID
    }
}

extension Transaction {
    /// With `sessionID`, the app's session also ends with that browser sign-in.
    package func openAppSession(on grant: Grant, following sessionID: String?, until end: Int64) throws {
        try enqueue("UPDATE grants SET kept_until = \(end), follows = \(sessionID) WHERE id = \(grant.id)")
        guard let sessionID else { return }
        try enqueue("UPDATE sessions SET is_followed = 1 WHERE id = \(sessionID) AND is_followed = 0")
    }

    /// Ends the grant's tokens for good, and leaves its app's session.
    package func voidTokens(ofGrant id: String) throws {
        try run("UPDATE grants SET expires_at = 0 WHERE id = \(id)")
    }

    /// Logs out this app's session, and those that were opened in the same browser sign-in, if that has run out. While
    /// it lasts, only its own end does so.
    package func endOrphanedAppSessions(besideGrant id: String, at now: Int64) throws {
        let orphan: SQL = """
            SELECT follows FROM grants WHERE id = \(id) AND follows IS NOT NULL
                AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.id = follows AND sessions.expires_at > \(now))
            """
        guard let sessionID: String = try connection.query(orphan).first.map({ try $0["follows"] }) else { return }
        try endAppSessions(where: "follows = \(sessionID)")
    }

    /// Logs a user out of one app, and leaves the grants.
    package func endAppSessions(userID: String, clientID: String) throws {
        try endAppSessions(where: "user_id = \(userID) AND client_id = \(clientID) AND kept_until IS NOT NULL")
    }

    private func endAppSessions(where condition: SQL) throws {
        try run(
            """
            INSERT INTO outbox (due_at, destination, content, expires_at)
            SELECT 0, \(AppSession.logoutMessage(about: "grants", connection.dialect)) FROM grants WHERE \(condition)
            """)
        try run("UPDATE grants SET kept_until = NULL, follows = NULL WHERE \(condition)")
    }

    /// Someone who confirms that it is still them has not signed out, so their apps follow the new sign-in.
    func handOverAppSessions(from sessionID: String, to next: BrowserSession) throws {
        let hasMoved = try run(
            "UPDATE grants SET follows = \(next.id) WHERE follows = \(sessionID) AND user_id = \(next.authentication.userID)"
        )
        guard hasMoved else { return }
        try enqueue("UPDATE sessions SET is_followed = 1 WHERE id = \(next.id)")
    }

    /// Nor has someone whose browser sign-in has merely run out. Their apps are left to the grants.
    func releaseAppSessions(ofSignInsExpiredBefore cutoff: Int64, batch: Int64) throws {
        try run(
            """
            UPDATE sessions SET is_followed = 0
            WHERE id IN (SELECT id FROM sessions WHERE expires_at < \(cutoff) AND is_followed = 1 LIMIT \(batch))
            """)
    }
}
