import LatchkeyCoding

// A permission is a scope or a resource. Neither can hold a space.
extension Transaction {
    /// What the user has allowed this client, or nil if they have never been asked.
    package func consent(userID: String, clientID: String) throws -> [String]? {
        try connection.query("SELECT permissions FROM consents WHERE user_id = \(userID) AND client_id = \(clientID)")
            .first.map { try ($0["permissions"] as String).split(atByte: " ") }
    }

    package func consents(userID: String) throws -> [(clientID: String, permissions: [String])] {
        try connection.query("SELECT * FROM consents WHERE user_id = \(userID) ORDER BY client_id").map {
            try ($0["client_id"], ($0["permissions"] as String).split(atByte: " "))
        }
    }

    package func addConsent(userID: String, clientID: String, permissions: [String]) throws {
        let all = Set(try consent(userID: userID, clientID: clientID) ?? []).union(permissions)
        try run(
            """
            INSERT INTO consents (user_id, client_id, permissions)
            VALUES (\(userID), \(clientID), \(all.sorted().joined(separator: " ")))
            ON CONFLICT (user_id, client_id) DO UPDATE SET permissions = excluded.permissions
            """)
    }

    package func deleteConsent(userID: String, clientID: String) throws {
        try run("DELETE FROM consents WHERE user_id = \(userID) AND client_id = \(clientID)")
    }
}
