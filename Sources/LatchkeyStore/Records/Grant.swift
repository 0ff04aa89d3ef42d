/// What one sign-in gave to one client. Its tokens work only while this record exists.
package struct Grant: Sendable, Equatable {
    package let id: String
    package let clientID: String
    package let scopes: [String]
    package let resources: [String]
    package let authentication: Authentication
    /// The DPoP key that the refresh token is bound to.
    package var keyThumbprint: String?
    /// The attested app that holds the grant: its device, its instance, and the key that its attestation names.
    package var deviceID: String?
    package var instanceID: String?
    package var instanceKey: String?
    /// The number of the newest refresh token.
    package var refreshSerial: Int64 = 0
    /// The token that bought the newest. It may be presented again until the newest has been used.
    package var previousSerial: Int64?
    package var rotatedAt: Int64
    package let createdAt: Int64
    package var lastUsedAt: Int64
    package var expiresAt: Int64

    package init(
        id: String, clientID: String, scopes: [String], resources: [String], authentication: Authentication,
        createdAt: Int64, expiresAt: Int64
    ) {
        self.id = id
        self.clientID = clientID
        self.scopes = scopes
        self.resources = resources
        self.authentication = authentication
        self.createdAt = createdAt
        self.expiresAt = expiresAt
        rotatedAt = createdAt
        lastUsedAt = createdAt
    }

    package var userID: String { authentication.userID }
}

extension Grant: Record {
    init(row: Row) throws {
        try self.init(
            id: row["id"], clientID: row["client_id"], scopes: (row["scope"] as String).split(atByte: " "),
            resources: (row["resources"] as String).split(atByte: " "), authentication: row["authentication"],
            createdAt: row["created_at"], expiresAt: row["expires_at"])
        keyThumbprint = try row["key_thumbprint"]
        deviceID = try row["device_id"]
        instanceID = try row["instance_id"]
        instanceKey = try row["instance_key"]
        refreshSerial = try row["refresh_serial"]
        previousSerial = try row["previous_serial"]
        rotatedAt = try row["rotated_at"]
        lastUsedAt = try row["last_used_at"]
    }
}

extension Transaction {
    package func insert(_ grant: Grant) throws {
        try post(
            """
            INSERT INTO grants (id, user_id, credential_id, client_id, scope, resources, authentication, key_thumbprint,
                refresh_serial, rotated_at, created_at, last_used_at, expires_at, device_id, instance_id, instance_key)
            VALUES (\(grant.id), \(grant.userID), \(grant.authentication.credentialID), \(grant.clientID),
                \(grant.scopes.joined(separator: " ")), \(grant.resources.joined(separator: " ")), \(grant.authentication),
                \(grant.keyThumbprint), \(grant.refreshSerial), \(grant.rotatedAt), \(grant.createdAt), \(grant.lastUsedAt),
                \(grant.expiresAt), \(grant.deviceID), \(grant.instanceID), \(grant.instanceKey))
            """)
    }

    package func grant(id: String, at now: Int64) throws -> Grant? {
        try first("SELECT * FROM grants WHERE id = \(id) AND expires_at > \(now)")
    }

    package func grants(userID: String, at now: Int64) throws -> [Grant] {
        try all(
            "SELECT * FROM grants WHERE user_id = \(userID) AND expires_at > \(now) ORDER BY last_used_at DESC, id LIMIT 500"
        )
    }

    package func recordRefresh(of grant: Grant) throws {
        try post(
            """
            UPDATE grants SET key_thumbprint = \(grant.keyThumbprint), refresh_serial = \(grant.refreshSerial),
                previous_serial = \(grant.previousSerial), rotated_at = \(grant.rotatedAt),
                last_used_at = \(grant.lastUsedAt), expires_at = \(grant.expiresAt), device_id = \(grant.deviceID),
                instance_id = \(grant.instanceID), instance_key = \(grant.instanceKey)
            WHERE id = \(grant.id)
            """)
    }

    @discardableResult
    package func deleteGrant(id: String) throws -> Bool {
        try run("DELETE FROM grants WHERE id = \(id)")
    }
}
