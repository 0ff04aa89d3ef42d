import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// A sign-in or an approval that waits for a phone's answer.
package struct PendingOperation: Sendable {
    package enum Subject: Sendable {
        case signIn(SignInRequest)
        case approval(ApprovalRequest)
    }

    package enum State: String, Sendable, EnumColumn {
        case waiting, approved, denied, cancelled
        case wrongNumber = "wrong_number"
        case deviceRevoked = "device_revoked"
        /// Whoever asked has taken the approval.
        case collected
    }

    /// How long after its deadline it can still say what became of it.
    private static let retention: Int64 = 3600

    package let id: String
    package let subject: Subject
    /// Nil for a QR code that is not answered yet, and for a username that is nobody's.
    package var userID: String?
    /// The only device that may answer; afterwards, the one that did.
    package var deviceID: String?
    /// Of the token in a sign-in's QR code, or in the link to an approval's page.
    package var tokenHash: [UInt8]?
    package var state = State.waiting
    package var authentication: Authentication?
    package var polledAt: Int64?
    package let createdAt: Int64
    package let deadline: Int64

    package init(
        id: String = Random.bytes(24).hex, _ subject: Subject, createdAt: Int64,
        deadline: Int64
    ) {
        self.id = id
        self.subject = subject
        self.createdAt = createdAt
        self.deadline = deadline
    }

    package var kind: PhoneOperation.Kind {
        switch subject {
        case .signIn: .signIn
        case .approval: .approval
        }
    }

    fileprivate var request: JSON.Object {
        switch subject {
        case .signIn(let request): request.object
        case .approval(let request): request.object
        }
    }

    fileprivate var expiresAt: Int64 { deadline + Self.retention }
}

extension PendingOperation: Record {
    init(row: Row) throws {
        let subject: Subject =
            switch try PhoneOperation.Kind(rawValue: row["kind"]) {
            case .signIn: try .signIn(row["request"])
            case .approval: try .approval(row["request"])
            default: throw StoreError(.damaged, "an operation for a phone is of an unknown kind")
            }
        try self.init(id: row["id"], subject, createdAt: row["created_at"], deadline: row["deadline"])
        state = try row["state"]
        userID = try row["user_id"]
        deviceID = try row["device_id"]
        tokenHash = try row["token_hash"]
        authentication = try row["authentication"]
        polledAt = try row["polled_at"]
    }
}

extension Transaction {
    package func insert(_ operation: PendingOperation) throws {
        try run(
            """
            INSERT INTO prompts (id, kind, user_id, device_id, token_hash, request, state, created_at, deadline,
                expires_at)
            VALUES (\(operation.id), \(operation.kind.rawValue), \(operation.userID), \(operation.deviceID), \(operation.tokenHash),
                \(operation.request), \(operation.state), \(operation.createdAt), \(operation.deadline),
                \(operation.expiresAt))
            """)
    }

    /// Stores an operation that was read in this transaction.
    package func update(_ operation: PendingOperation) throws {
        try run(
            """
            UPDATE prompts SET user_id = \(operation.userID), device_id = \(operation.deviceID),
                state = \(operation.state), authentication = \(operation.authentication),
                polled_at = \(operation.polledAt)
            WHERE id = \(operation.id)
            """)
        // Whoever waited has had the answer before it is collected.
        if operation.state != .collected { notify(.progress(operation.id.progressTag)) }
    }

    package func recordPoll(of operation: PendingOperation, at now: Int64) throws {
        try enqueue("UPDATE prompts SET polled_at = \(now) WHERE id = \(operation.id)")
    }

    package func operation(id: String) throws -> PendingOperation? {
        try first("SELECT * FROM prompts WHERE id = \(id)")
    }

    package func operation(tokenHash: [UInt8]) throws -> PendingOperation? {
        try first("SELECT * FROM prompts WHERE token_hash = \(tokenHash)")
    }

    /// The user's that this device may answer, oldest first.
    package func waitingOperations(userID: String, deviceID: String, at now: Int64, limit: Int64) throws
        -> [PendingOperation]
    {
        try all(
            """
            SELECT * FROM prompts
            WHERE user_id = \(userID) AND deadline > \(now) AND state = \(PendingOperation.State.waiting)
                AND (device_id IS NULL OR device_id = \(deviceID))
            ORDER BY created_at, id LIMIT \(limit)
            """)
    }

    /// Ends what is waiting or not yet collected, as `deviceRevoked`: what is for this device, or one user's part of that.
    package func withdrawOperations(deviceID: String, userID: String?, at now: Int64) throws {
        try withdrawOperations(where: .rows(on: deviceID, of: userID), as: .deviceRevoked, at: now)
    }

    /// The same for all of a user's operations, whichever device they are for.
    package func withdrawOperations(userID: String, as state: PendingOperation.State, at now: Int64) throws {
        try withdrawOperations(where: "user_id = \(userID)", as: state, at: now)
    }

    /// The same for those that only a phone can answer. An approval that has a token is open to a passkey too.
    package func withdrawOperationsForPhones(userID: String, at now: Int64) throws {
        let needsPhone: SQL = "(kind = \(PhoneOperation.Kind.signIn.rawValue) OR token_hash IS NULL)"
        try withdrawOperations(where: "user_id = \(userID) AND \(needsPhone)", as: .deviceRevoked, at: now)
    }

    package func withdrawOperation(id: String, as state: PendingOperation.State, at now: Int64) throws {
        try withdrawOperations(where: "id = \(id)", as: state, at: now)
        notify(.progress(id.progressTag))
    }

    func withdrawOperations(where condition: SQL, as state: PendingOperation.State, at now: Int64) throws {
        let isOpen: SQL =
            "state IN (\(PendingOperation.State.waiting), \(PendingOperation.State.approved)) AND \(condition)"
        try withdrawApprovals(ofOperationsWhere: isOpen, as: state, at: now)
        try run("UPDATE prompts SET state = \(state) WHERE \(isOpen)")
    }
}
