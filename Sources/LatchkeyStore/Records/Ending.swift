/// What has ended for good. The record is kept, since a row that is merely missing may never have been in this database.
///
/// It applies to what was made at or before its time.
package enum Ending: String, Sendable, EnumColumn {
    case credential
    /// One that has been used, by the hexadecimal of its hash.
    case recoveryCode = "recovery_code"
    case recoverySheet = "recovery_sheet"
    // These three have the user's ID as their own.
    case user, reset, disabling
    /// Every key up to then has been withdrawn. It has neither ID nor user.
    case signingKeys = "signing_keys"
    /// It has no user.
    case apiToken = "api_token"
    /// By the group's name. Joining again takes it back.
    case membership

    // Only a restore records the rest, since it may drop the rows that show them. A device's own have no user.
    case dismissal, device
    /// The user has had credentials that cannot be named: a restore dropped them as newer than its backup, so they
    /// have not ended, or they went with a device under 1.0.0.
    case enrolment
    case deviceLink = "device_link"
    case credentialSuspension = "credential_suspension"
    case sheetSuspension = "sheet_suspension"
    case deviceSuspension = "device_suspension"
    case linkSuspension = "link_suspension"
}

extension Transaction {
    package func record(_ ending: Ending, id: String, userID: String, at now: Int64) throws {
        try enqueue(
            """
            INSERT INTO endings (user_id, kind, id, ended_at) VALUES (\(userID), \(ending), \(id), \(now))
            ON CONFLICT (kind, id, user_id) DO UPDATE SET ended_at = excluded.ended_at
            """)
    }

    /// When it last ended. Without a user, in any account.
    package func endedAt(_ ending: Ending, id: String, userID: String? = nil) throws -> Int64? {
        let owned: SQL = userID == nil ? "" : "AND user_id = \(userID)"
        return try connection.query(
            "SELECT MAX(ended_at) AS latest FROM endings WHERE kind = \(ending) AND id = \(id) \(owned)"
        ).first.flatMap { try $0["latest"] as Int64? }
    }

    package func hasLostCredential(userID: String) throws -> Bool {
        try exists(
            "SELECT 1 FROM endings WHERE user_id = \(userID) AND kind IN (\(Ending.credential), \(Ending.enrolment)) LIMIT 1"
        )
    }

    /// The newest hundred, without any that has been enrolled again since.
    package func removedCredentialIDs(userID: String) throws -> [String] {
        try connection.query(
            """
            SELECT id FROM endings WHERE user_id = \(userID) AND kind = \(Ending.credential)
            AND NOT EXISTS (SELECT 1 FROM credentials WHERE credentials.id = endings.id)
            ORDER BY ended_at DESC, id LIMIT 100
            """
        ).map { try $0["id"] }
    }

    package func hasEnded(_ ending: Ending, id: String, userID: String? = nil) throws -> Bool {
        try endedAt(ending, id: id, userID: userID) != nil
    }
}
