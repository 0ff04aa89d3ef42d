/// Leave to add one credential to an account.
package struct Invitation: Sendable {
    /// What an invitation may be tied to.
    package struct Terms: Sendable {
        /// The only app that may enrol with it.
        package var clientID: String?
        /// Of the code that is delivered separately.
        package var codeHash: [UInt8]?
        /// The credential whose sign-in made it. It ends when that is removed.
        package var inviterID: String?
        /// The admin who made it in the console. It ends when they are no longer one.
        package var adminID: String?
        /// The device that the new one replaces.
        package var replacedDeviceID: String?

        package init() {}
    }

    package let tokenHash: [UInt8]
    package let userID: String
    /// `invitation`, `recovery` or `account`, for the audit trail.
    package let reason: String
    package var terms = Terms()
    package var wrongCodes: Int64 = 0
    /// Whether an app has looked at it.
    package var isOpened = false
    package var isUsed = false
    package var isCancelled = false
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
        let json: JSON.Object = try row["terms"]
        terms.clientID = try json.optional("client_id", .string)
        terms.codeHash = try json.optional("code", .bytes)
        terms.inviterID = try json.optional("inviter", .string)
        terms.adminID = try json.optional("admin", .string)
        terms.replacedDeviceID = try json.optional("replaces", .string)
        wrongCodes = try row["wrong_codes"]
        isOpened = try row["opened"]
        isUsed = try row["used"]
        isCancelled = try row["cancelled"]
    }
}

extension Transaction {
    package func insert(_ invitation: Invitation) throws {
        let terms = JSON.Object([
            "client_id": invitation.terms.clientID, "code": invitation.terms.codeHash?.base64URL,
            "inviter": invitation.terms.inviterID, "admin": invitation.terms.adminID,
            "replaces": invitation.terms.replacedDeviceID,
        ])
        try run(
            """
            INSERT INTO invitations (token_hash, user_id, reason, used, expires_at, terms)
            VALUES (\(invitation.tokenHash), \(invitation.userID), \(invitation.reason), 0, \(invitation.expiresAt),
                \(terms))
            """)
    }

    /// Stores what has become of an invitation that was read in this transaction.
    package func update(_ invitation: Invitation) throws {
        try run(
            """
            UPDATE invitations SET wrong_codes = \(invitation.wrongCodes), opened = \(invitation.isOpened),
                cancelled = \(invitation.isCancelled)
            WHERE token_hash = \(invitation.tokenHash)
            """)
    }

    package func invitation(tokenHash: [UInt8]) throws -> Invitation? {
        try first("SELECT * FROM invitations WHERE token_hash = \(tokenHash)")
    }

    /// Those that can still be used, soonest to expire first.
    package func openInvitations(userID: String, at now: Int64) throws -> [Invitation] {
        try all(
            """
            SELECT * FROM invitations WHERE user_id = \(userID) AND used = 0 AND cancelled = 0 AND expires_at > \(now)
            ORDER BY expires_at, token_hash LIMIT 1000
            """)
    }

    /// True for exactly one caller.
    package func useInvitation(tokenHash: [UInt8], at now: Int64) throws -> Bool {
        try run(
            """
            UPDATE invitations SET used = 1
            WHERE token_hash = \(tokenHash) AND used = 0 AND cancelled = 0 AND expires_at > \(now)
            """)
    }

    package func cancelInvitations(userID: String) throws {
        try run("UPDATE invitations SET cancelled = 1 WHERE user_id = \(userID) AND used = 0")
    }
}
