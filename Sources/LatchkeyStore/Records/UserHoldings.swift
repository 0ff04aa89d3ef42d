// What only the export of a user's data lists.
extension Transaction {
    package func consents(userID: String) throws -> [(clientID: String, permissions: [String])] {
        try connection.query("SELECT * FROM consents WHERE user_id = \(userID) ORDER BY client_id").map {
            try ($0["client_id"], ($0["permissions"] as String).split(atByte: " "))
        }
    }

    package func invitations(userID: String) throws -> [Invitation] {
        try all("SELECT * FROM invitations WHERE user_id = \(userID) ORDER BY expires_at DESC LIMIT 500")
    }

    package func sessions(userID: String, at now: Int64) throws -> [BrowserSession] {
        try all(
            "SELECT * FROM sessions WHERE user_id = \(userID) AND expires_at > \(now) ORDER BY expires_at DESC LIMIT 500"
        )
    }
}
