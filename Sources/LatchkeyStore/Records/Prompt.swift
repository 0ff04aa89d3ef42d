/// A sign-in or an approval that waits for a phone's answer.
package struct Prompt: Sendable {
    package enum State: String, Sendable {
        case waiting, approved, denied, cancelled
        case wrongNumber = "wrong_number"
        case deviceRevoked = "device_revoked"
        /// Whoever asked has taken the approval.
        case collected
    }

    /// How long after its deadline it can still say what became of it.
    private static let retention: Int64 = 3600

    package let id: String
    package let kind: PhoneOperation.Kind
    /// Nil for a QR code that is not answered yet, and for a username that is nobody's.
    package var userID: String?
    /// The only device that may answer; afterwards, the one that did.
    package var deviceID: String?
    /// Of the token in a QR code.
    package var tokenHash: [UInt8]?
    package let request: JSON.Object
    package var state = State.waiting
    package var authentication: Authentication?
    /// What the device signed, for the receipt.
    package var evidence: JSON.Object?
    package var polledAt: Int64?
    package let createdAt: Int64
    package let deadline: Int64

    package init(
        id: String = Random.bytes(24).hex, _ kind: PhoneOperation.Kind, request: JSON.Object, createdAt: Int64,
        deadline: Int64
    ) {
        self.id = id
        self.kind = kind
        self.request = request
        self.createdAt = createdAt
        self.deadline = deadline
    }

    fileprivate var expiresAt: Int64 { deadline + Self.retention }
}

extension Prompt: Record {
    init(row: Row) throws {
        guard let state = State(rawValue: try row["state"]) else {
            throw StoreError(.damaged, "a sign-in or approval is in an unknown state")
        }
        try self.init(
            id: row["id"], PhoneOperation.Kind(rawValue: row["kind"]), request: row["request"],
            createdAt: row["created_at"], deadline: row["deadline"])
        self.state = state
        userID = try row["user_id"]
        deviceID = try row["device_id"]
        tokenHash = try row["token_hash"]
        authentication = try row["authentication"]
        evidence = try row["evidence"]
        polledAt = try row["polled_at"]
    }
}

extension Transaction {
    package func insert(_ prompt: Prompt) throws {
        try run(
            """
            INSERT INTO prompts (id, kind, user_id, device_id, token_hash, request, state, created_at, deadline,
                expires_at)
            VALUES (\(prompt.id), \(prompt.kind.rawValue), \(prompt.userID), \(prompt.deviceID), \(prompt.tokenHash),
                \(prompt.request), \(prompt.state.rawValue), \(prompt.createdAt), \(prompt.deadline),
                \(prompt.expiresAt))
            """)
    }

    /// Stores a prompt that was read in this transaction.
    package func update(_ prompt: Prompt) throws {
        try run(
            """
            UPDATE prompts SET user_id = \(prompt.userID), device_id = \(prompt.deviceID),
                state = \(prompt.state.rawValue), authentication = \(prompt.authentication),
                evidence = \(prompt.evidence), polled_at = \(prompt.polledAt)
            WHERE id = \(prompt.id)
            """)
    }

    package func prompt(id: String) throws -> Prompt? {
        try first("SELECT * FROM prompts WHERE id = \(id)")
    }

    package func prompt(tokenHash: [UInt8]) throws -> Prompt? {
        try first("SELECT * FROM prompts WHERE token_hash = \(tokenHash)")
    }

    /// The user's that this device may answer, oldest first.
    package func waitingPrompts(userID: String, deviceID: String, at now: Int64, limit: Int64) throws -> [Prompt] {
        try all(
            """
            SELECT * FROM prompts
            WHERE user_id = \(userID) AND deadline > \(now) AND state = \(Prompt.State.waiting.rawValue)
                AND (device_id IS NULL OR device_id = \(deviceID))
            ORDER BY created_at, id LIMIT \(limit)
            """)
    }
}
