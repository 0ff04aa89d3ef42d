// Several accounts may share a device. Each has its own tie to it, which can be cut alone.
extension Transaction {
    /// Makes the device one of the user's, or does so again. False when the device is revoked or unknown.
    package func tie(deviceID: String, toUser userID: String, at now: Int64) throws -> Bool {
        guard try isLive(deviceID: deviceID) else { return false }
        try run(
            """
            INSERT INTO device_users (device_id, user_id, active, tied_at) VALUES (\(deviceID), \(userID), 1, \(now))
            ON CONFLICT (device_id, user_id) DO UPDATE SET active = 1, tied_at = excluded.tied_at
            WHERE device_users.active = 0
            """)
        return true
    }

    /// When the device became the user's. Nil if it is not theirs now.
    package func tiedAt(deviceID: String, userID: String) throws -> Int64? {
        try connection.query(
            "SELECT tied_at FROM device_users WHERE device_id = \(deviceID) AND user_id = \(userID) AND active = 1"
        ).first.map { try $0["tied_at"] }
    }

    /// The users who have the device now.
    package func userIDs(deviceID: String) throws -> [String] {
        try connection.query(
            "SELECT user_id FROM device_users WHERE device_id = \(deviceID) AND active = 1 ORDER BY user_id"
        ).map { try $0["user_id"] }
    }

    /// Whether the device is live, and its user has not revoked it since this sign-in.
    package func isLive(deviceID: String, since authentication: Authentication) throws -> Bool {
        try exists(authentication.liveDevice(id: deviceID))
    }

    /// Revokes a device for one user, or with nil for everyone, and returns the users who have lost it.
    ///
    /// Its credentials and grants end, and with those credentials the sign-ins that they began. When the last user
    /// revokes it, it is revoked for everyone.
    @discardableResult
    package func revokeDevice(id: String, userID: String?, at now: Int64) throws -> [String] {
        let users = try userIDs(deviceID: id)
        let losing = users.filter { $0.isSameBytes(as: userID ?? $0) }
        guard userID == nil || !losing.isEmpty else { return [] }
        let isForEveryone = losing.count == users.count
        let rows: SQL = isForEveryone ? "device_id = \(id)" : "device_id = \(id) AND user_id = \(userID)"
        try run("DELETE FROM grants WHERE \(rows)")
        try run("DELETE FROM credentials WHERE \(rows)")
        try run("UPDATE device_users SET active = 0, revoked_at = \(now) WHERE \(rows)")
        if isForEveryone { try run("UPDATE devices SET revoked_at = \(now) WHERE id = \(id) AND revoked_at IS NULL") }
        try releasePhone(deviceID: id, from: losing, isForEveryone: isForEveryone)
        return losing
    }
}
