/// One installation of an app, whose hardware key the platform has attested. It is revoked with its device.
package struct AppInstance: Sendable, Equatable {
    /// What holds the hardware key.
    package enum Level: String, Sendable {
        case appAttest = "app_attest"
        case tee, strongbox
    }

    package let id: String
    package let deviceID: String
    package let clientID: String
    package let tag: String
    /// The hardware key, as a SubjectPublicKeyInfo.
    package let publicKey: [UInt8]
    /// Apple's App ID, or Android's package name.
    package let appID: String
    package let level: Level
    /// App Attest's counter.
    package var counter: Int64 = 0
    /// What the platform last said about the system and the app.
    package var details = JSON.Object()

    package init(
        id: String = Random.bytes(16).hex, deviceID: String, clientID: String, tag: String, publicKey: [UInt8],
        appID: String, level: Level
    ) {
        self.id = id
        self.deviceID = deviceID
        self.clientID = clientID
        self.tag = tag
        self.publicKey = publicKey
        self.appID = appID
        self.level = level
    }
}

extension AppInstance: Record {
    init(row: Row) throws {
        guard let level = Level(rawValue: try row["level"]) else {
            throw StoreError(.damaged, "an app instance has an unknown level")
        }
        try self.init(
            id: row["id"], deviceID: row["device_id"], clientID: row["client_id"], tag: row["tag"],
            publicKey: row["public_key"], appID: row["app_id"], level: level)
        counter = try row["counter"]
        details = try row["details"]
    }
}

extension Transaction {
    /// An instance keeps this many bound keys. The one that was renewed longest ago makes room.
    package static let maximumBoundKeys: Int64 = 64

    /// False when the tag is taken.
    package func insert(_ instance: AppInstance) throws -> Bool {
        try run(
            """
            INSERT INTO instances (id, device_id, client_id, tag, public_key, app_id, level, counter, details)
            VALUES (\(instance.id), \(instance.deviceID), \(instance.clientID), \(instance.tag), \(instance.publicKey),
                \(instance.appID), \(instance.level.rawValue), \(instance.counter), \(instance.details))
            ON CONFLICT DO NOTHING
            """)
    }

    package func instance(tag: String) throws -> AppInstance? {
        try first("SELECT * FROM instances WHERE tag = \(tag)")
    }

    package func instance(deviceID: String) throws -> AppInstance? {
        try first("SELECT * FROM instances WHERE device_id = \(deviceID)")
    }

    package func instance(boundKey thumbprint: String) throws -> AppInstance? {
        try first(
            "SELECT * FROM instances WHERE id = (SELECT instance_id FROM instance_keys WHERE thumbprint = \(thumbprint))"
        )
    }

    package func setDetails(_ details: JSON.Object, instanceID: String) throws {
        try post("UPDATE instances SET details = \(details) WHERE id = \(instanceID)")
    }

    /// False unless the counter is the highest yet.
    package func advanceCounter(to counter: Int64, instanceID: String) throws -> Bool {
        try run("UPDATE instances SET counter = \(counter) WHERE id = \(instanceID) AND counter < \(counter)")
    }

    /// Binds a key, or renews it. False when it is another instance's.
    package func bindKey(thumbprint: String, instanceID: String, at now: Int64) throws -> Bool {
        let isBound = try run(
            """
            INSERT INTO instance_keys (thumbprint, instance_id, bound_at) VALUES (\(thumbprint), \(instanceID), \(now))
            ON CONFLICT (thumbprint) DO UPDATE SET bound_at = excluded.bound_at
            WHERE instance_keys.instance_id = excluded.instance_id
            """)
        guard isBound else { return false }
        let others: SQL = "instance_keys WHERE instance_id = \(instanceID) AND thumbprint <> \(thumbprint)"
        try run(
            """
            DELETE FROM \(others) AND thumbprint NOT IN (
                SELECT thumbprint FROM \(others) ORDER BY bound_at DESC LIMIT \(Self.maximumBoundKeys - 1))
            """)
        return true
    }

    /// Remembers the intermediate certificates of an Android chain, to hold them against later status lists.
    package func addCertificates(serials: [String], instanceID: String) throws {
        for serial in serials {
            try run(
                """
                INSERT INTO instance_certificates (instance_id, serial) VALUES (\(instanceID), \(serial))
                ON CONFLICT DO NOTHING
                """)
        }
    }

    package func certificateSerials(instanceID: String) throws -> [String] {
        try connection.query("SELECT serial FROM instance_certificates WHERE instance_id = \(instanceID)")
            .map { try $0["serial"] }
    }

    /// Up to `limit` devices that are not revoked, and were attested under one of these certificates.
    package func liveDeviceIDs(underCertificates serials: [String], limit: Int64) throws -> [String] {
        guard !serials.isEmpty else { return [] }
        let list = serials.map { "\($0)" as SQL }.joined(by: ", ")
        return try connection.query(
            """
            SELECT DISTINCT devices.id AS id FROM instance_certificates
                JOIN instances ON instances.id = instance_id JOIN devices ON devices.id = instances.device_id
            WHERE serial IN (\(list)) AND revoked_at IS NULL LIMIT \(limit)
            """
        ).map { try $0["id"] }
    }
}
