/// A request of the device grant (RFC 8628), waiting for a user on another device.
package struct DeviceCode: Sendable {
    package enum State: String, Sendable {
        case pending, approved, denied, redeemed
    }

    /// The hash of the device code.
    package let id: String
    package let userCodeHash: [UInt8]
    package let request: JSON.Object
    package var state = State.pending
    package var authentication: Authentication?
    package var pollInterval: Int64
    package var polledAt: Int64?
    package let expiresAt: Int64

    package init(id: String, userCodeHash: [UInt8], request: JSON.Object, pollInterval: Int64, expiresAt: Int64) {
        self.id = id
        self.userCodeHash = userCodeHash
        self.request = request
        self.pollInterval = pollInterval
        self.expiresAt = expiresAt
    }
}

extension DeviceCode: Record {
    init(row: Row) throws {
        try self.init(
            id: row["id"], userCodeHash: row["user_code_hash"], request: row["request"],
            pollInterval: row["poll_interval"], expiresAt: row["expires_at"])
        state = State(rawValue: try row["state"]) ?? .denied
        authentication = try row["authentication"]
        polledAt = try row["polled_at"]
    }
}

extension Transaction {
    /// False when the user code is taken.
    package func insert(_ code: DeviceCode) throws -> Bool {
        try run(
            """
            INSERT INTO device_codes (id, user_code_hash, request, state, poll_interval, expires_at)
            VALUES (\(code.id), \(code.userCodeHash), \(code.request), \(code.state.rawValue), \(code.pollInterval),
                \(code.expiresAt))
            ON CONFLICT DO NOTHING
            """)
    }

    package func deviceCode(id: String) throws -> DeviceCode? {
        try first("SELECT * FROM device_codes WHERE id = \(id)")
    }

    package func pendingDeviceCode(userCodeHash: [UInt8], at now: Int64) throws -> DeviceCode? {
        try first(
            "SELECT * FROM device_codes WHERE user_code_hash = \(userCodeHash) AND state = 'pending' AND expires_at > \(now)"
        )
    }

    package func update(_ code: DeviceCode) throws {
        try run(
            """
            UPDATE device_codes SET state = \(code.state.rawValue), authentication = \(code.authentication),
                poll_interval = \(code.pollInterval), polled_at = \(code.polledAt)
            WHERE id = \(code.id)
            """)
    }
}
