/// A device that speaks the phone protocol. The record outlives a revocation, so that its key stays refused.
package struct Phone: Sendable {
    package let deviceID: String
    /// Of the device key, which signs its requests.
    package let keyThumbprint: String
    package let clientID: String
    /// The attested instance that it enrolled through, which every request must then come from.
    package let instanceID: String?
    package var pushService: String?
    package var encryptedPush: [UInt8]?

    package init(deviceID: String, keyThumbprint: String, clientID: String, instanceID: String?) {
        self.deviceID = deviceID
        self.keyThumbprint = keyThumbprint
        self.clientID = clientID
        self.instanceID = instanceID
    }
}

extension Phone: Record {
    init(row: Row) throws {
        try self.init(
            deviceID: row["device_id"], keyThumbprint: row["key_thumbprint"], clientID: row["client_id"],
            instanceID: row["instance_id"])
        pushService = try row["push_service"]
        encryptedPush = try row["encrypted_push"]
    }
}

extension Transaction {
    /// Adds the record, or replaces the key and the push address of its device's.
    package func save(_ phone: Phone) throws {
        try run(
            """
            INSERT INTO phones (device_id, key_thumbprint, client_id, instance_id, push_service, encrypted_push)
            VALUES (\(phone.deviceID), \(phone.keyThumbprint), \(phone.clientID), \(phone.instanceID),
                \(phone.pushService), \(phone.encryptedPush))
            ON CONFLICT (device_id) DO UPDATE SET key_thumbprint = excluded.key_thumbprint,
                push_service = excluded.push_service, encrypted_push = excluded.encrypted_push
            """)
    }

    package func phone(keyThumbprint: String) throws -> Phone? {
        try first("SELECT * FROM phones WHERE key_thumbprint = \(keyThumbprint)")
    }

    package func phone(deviceID: String) throws -> Phone? {
        try first("SELECT * FROM phones WHERE device_id = \(deviceID)")
    }

    /// Those that hold a credential of the user's.
    package func phones(userID: String) throws -> [Phone] {
        try all(
            """
            SELECT * FROM phones WHERE device_id IN (SELECT device_id FROM credentials WHERE user_id = \(userID))
            ORDER BY device_id
            """)
    }

    /// Forgets the push address that this record has. False if the phone has sent another since it was read.
    package func dropPushAddress(of phone: Phone) throws -> Bool {
        try run(
            """
            UPDATE phones SET push_service = NULL, encrypted_push = NULL
            WHERE device_id = \(phone.deviceID) AND encrypted_push = \(phone.encryptedPush)
            """)
    }

    /// The part of a revocation that concerns a phone. Call it once the device's credentials are gone.
    func releasePhone(deviceID: String, from userIDs: [String], isForEveryone: Bool) throws {
        let cancel: SQL = """
            UPDATE prompts SET state = \(Prompt.State.deviceRevoked.rawValue)
            WHERE state IN (\(Prompt.State.waiting.rawValue), \(Prompt.State.approved.rawValue))
            """
        for userID in userIDs {
            try run("DELETE FROM pushes WHERE device_id = \(deviceID) AND user_id = \(userID)")
            // What another phone of the user's can answer goes on waiting.
            let aim: SQL = try phones(userID: userID).isEmpty ? "" : "AND device_id = \(deviceID)"
            try run("\(cancel) AND user_id = \(userID) \(aim)")
        }
        guard isForEveryone else { return }
        try run("\(cancel) AND device_id = \(deviceID)")
        try run("UPDATE phones SET push_service = NULL, encrypted_push = NULL WHERE device_id = \(deviceID)")
    }
}
