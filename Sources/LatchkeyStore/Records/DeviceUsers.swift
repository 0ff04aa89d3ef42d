// Several accounts may share a device. Each has its own link to it, which can be cut alone.
extension Transaction {
    /// Makes the device one of the user's, or does so again. False when the device is revoked or unknown.
    package func link(deviceID: String, toUser userID: String, at now: Int64) throws -> Bool {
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
    package func linkedAt(deviceID: String, userID: String) throws -> Int64? {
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

    /// Takes the device from one user, or with nil from all of them, and remembers when.
    package func unlink(deviceID: String, userID: String?, at now: Int64) throws {
        try run(
            "UPDATE device_users SET active = 0, revoked_at = \(now) WHERE \(SQL.rows(on: deviceID, of: userID))")
    }
}

extension SQL {
    /// The condition for a device's rows: those of one user, or with nil everyone's.
    static func rows(on deviceID: String, of userID: String?) -> SQL {
        userID == nil ? "device_id = \(deviceID)" : "device_id = \(deviceID) AND user_id = \(userID)"
    }
}
