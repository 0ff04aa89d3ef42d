/// Leave to add one credential to an account.
package struct Invitation: Sendable {
    package let tokenHash: [UInt8]
    package let userID: String
    /// `invitation` or `recovery`, for the audit trail.
    package let reason: String
    package var isUsed = false
    package let expiresAt: Int64

    package init(tokenHash: [UInt8], userID: String, reason: String, expiresAt: Int64) {
        self.tokenHash = tokenHash
        self.userID = userID
        self.reason = reason
        self.expiresAt = expiresAt
    }
}

extension Invitation: Record {
    init(row: Row) throws {
        try self.init(
            tokenHash: row["token_hash"], userID: row["user_id"], reason: row["reason"], expiresAt: row["expires_at"])
        isUsed = try row["used"]
    }
}

extension Transaction {
    package func insert(_ invitation: Invitation) throws {
        try run(
            """
            INSERT INTO invitations (token_hash, user_id, reason, used, expires_at)
            VALUES (\(invitation.tokenHash), \(invitation.userID), \(invitation.reason), 0, \(invitation.expiresAt))
            """)
    }

    package func invitation(tokenHash: [UInt8]) throws -> Invitation? {
        try first("SELECT * FROM invitations WHERE token_hash = \(tokenHash)")
    }

    /// True for exactly one caller.
    package func useInvitation(tokenHash: [UInt8], at now: Int64) throws -> Bool {
        try run("UPDATE invitations SET used = 1 WHERE token_hash = \(tokenHash) AND used = 0 AND expires_at > \(now)")
    }

    package func cancelInvitations(userID: String) throws {
        try run("DELETE FROM invitations WHERE user_id = \(userID) AND used = 0")
    }
}
