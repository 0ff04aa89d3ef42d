extension Transaction {
    /// `deviceID` is the device on which they were made, if it is known.
    package func replaceRecoveryCodes(userID: String, hashes: [[UInt8]], deviceID: String? = nil) throws {
        try run("DELETE FROM recovery_codes WHERE user_id = \(userID)")
        for hash in hashes {
            try run(
                "INSERT INTO recovery_codes (code_hash, user_id, device_id) VALUES (\(hash), \(userID), \(deviceID))")
        }
    }

    /// The users who have codes that were made on this device, whether or not it is still theirs.
    package func recoveryCodeHolders(madeOn deviceID: String) throws -> [String] {
        try connection.query(
            "SELECT DISTINCT user_id FROM recovery_codes WHERE device_id = \(deviceID) ORDER BY user_id"
        ).map { try $0["user_id"] }
    }

    /// False when none of the user's codes was made on this device.
    package func deleteRecoveryCodes(userID: String, madeOn deviceID: String) throws -> Bool {
        try run("DELETE FROM recovery_codes WHERE user_id = \(userID) AND device_id = \(deviceID)")
    }

    package func recoveryCodeCount(userID: String) throws -> Int64 {
        try count("recovery_codes WHERE user_id = \(userID)")
    }

    /// Spends the code and returns its user. A disabled user's code is neither found nor spent.
    package func useRecoveryCode(hash: [UInt8]) throws -> User? {
        let user: User? = try first(
            """
            SELECT users.* FROM users JOIN recovery_codes ON recovery_codes.user_id = users.id
            WHERE code_hash = \(hash) AND disabled = 0
            """)
        guard let user, try run("DELETE FROM recovery_codes WHERE code_hash = \(hash)") else { return nil }
        return user
    }
}
