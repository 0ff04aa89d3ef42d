import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyStore

/// A sign-in or an approval that one phone can answer now, with the accounts and keys that it can answer with.
///
/// Find it again in each transaction, so that the first answer wins, and a revocation counts at once.
package struct OpenOperation: Sendable {
    /// How a phone names it.
    package enum Reference: Sendable {
        /// From a QR code. The first phone to present it takes the operation.
        case token(String)
        case id(String)
    }

    package struct Signer: Sendable {
        package let user: User
        package let keys: [UAFCredential]
    }

    private static let listedPerAccount: Int64 = 50

    package let operation: PendingOperation
    /// There is at least one, and each has a key.
    package let signers: [Signer]
    private let deviceID: String
    private let breaksRule: Bool

    package init(_ reference: Reference, on device: Device, sender: some Sender, in transaction: Transaction) throws {
        let operation =
            switch reference {
            case .token(let token): try Self.operation(token: token, for: device, in: transaction)
            case .id(let id): try Self.operation(id: id, for: device, in: transaction)
            }
        try self.init(operation, on: device, sender: sender, in: transaction)
    }

    private init(_ operation: PendingOperation, on device: Device, sender: some Sender, in transaction: Transaction)
        throws
    {
        try operation.requireWaiting(at: sender.now)
        self.operation = operation
        deviceID = device.id
        breaksRule = sender.breaksRule

        let userIDs = try operation.userID.map { [$0] } ?? transaction.userIDs(deviceID: device.id)
        let holders = try userIDs.compactMap { userID -> Signer? in
            guard let user = try transaction.user(id: userID), !user.isDisabled else { return nil }
            let keys = try Phones.keys(of: userID, on: device.id, in: transaction)
                .filter { $0.details.binding.admits(sender) }
            return keys.isEmpty ? nil : Signer(user: user, keys: keys)
        }
        guard !holders.isEmpty else { throw OperationError.notEnrolled }
        signers = holders.filter { $0.keys.contains { $0.credential.suspension == nil } }
        guard !signers.isEmpty else { throw OperationError.suspended }
    }

    /// All that wait for this phone, oldest first.
    package static func all(on device: Device, sender: some Sender, in transaction: Transaction) throws -> [Self] {
        let waiting = try Phones.keyHolders(on: device.id, in: transaction).flatMap {
            try transaction.waitingOperations(userID: $0, deviceID: device.id, at: sender.now, limit: listedPerAccount)
        }
        return try waiting.sorted { $0.createdAt < $1.createdAt }.compactMap { operation in
            do {
                return try Self(operation, on: device, sender: sender, in: transaction)
            } catch is OperationError {
                return nil
            }
        }
    }

    /// This account, or the only one, with those of its keys that may answer. There is at least one.
    package func signer(userID: String?, policy: PhonePolicy, at now: Int64) throws -> Signer {
        let candidates = if let userID { signers.filter { userID.isSameBytes(as: $0.user.id) } } else { signers }
        guard candidates.count <= 1 else { throw OperationError.accountNotNamed }
        guard let signer = candidates.first else { throw OperationError.notEnrolled }
        return Signer(
            user: signer.user,
            keys: try policy.eligible(signer.keys, breakingRule: breaksRule, for: operation.kind, at: now))
    }

    /// Keeps a QR code's operation for this phone, and from every other.
    package func take(in commit: Commit<some Sender>) throws {
        try commit.transaction.update(operation)
    }

    /// There is one try: a wrong number ends the sign-in.
    package func check(number typed: String, of request: SignInRequest, by user: User, in commit: Commit<some Sender>)
        throws
    {
        guard !typed.trimmed.bytes.isSameSecret(as: request.number.bytes) else { return }
        var failed = operation
        failed.userID = user.id
        try conclude(failed, as: .wrongNumber, .phoneSignInWrongNumber, in: commit)
        throw AfterCommit(OperationError.wrongNumber)
    }

    /// Spends the challenge that the sign-in answers. `signed` is kept only for an approval, whose receipt needs it.
    package func approve(
        by signIn: VerifiedSignIn, answering challenge: Proof, signed: SignedAnswer, policy: PhonePolicy,
        in commit: Commit<some Sender>
    ) throws {
        let eligible = try signer(userID: signIn.authentication.userID, policy: policy, at: commit.now).keys
        guard signIn.credentialIDs.allSatisfy(eligible.map(\.credential.id).contains) else {
            throw OperationError.keyNotEligible
        }
        try challenge.spend(in: commit.transaction)
        try signIn.record(in: commit)
        var approved = operation
        approved.userID = signIn.authentication.userID
        approved.authentication = signIn.authentication.crossingDevices
        switch operation.subject {
        case .signIn:
            try conclude(approved, as: .approved, .phoneSignInApproved, in: commit)
        case .approval:
            try conclude(approved, as: .approved, .approvalApproved, signed: signed, in: commit)
        }
    }

    package func deny(reason: DenialReason?, in commit: Commit<some Sender>) throws {
        switch operation.subject {
        case .signIn: try conclude(operation, as: .denied, .phoneSignInDenied, reason: reason, in: commit)
        case .approval: try conclude(operation, as: .denied, .approvalDenied, reason: reason, in: commit)
        }
    }

    private func conclude(
        _ operation: PendingOperation, as state: PendingOperation.State, _ event: AuditEvent,
        signed: SignedAnswer? = nil, reason: DenialReason? = nil, in commit: Commit<some Sender>
    ) throws {
        var operation = operation
        operation.state = state
        operation.deviceID = deviceID
        try operation.recordAnswer(event, signed: signed, reason: reason, in: commit)
        // Only a push has no token.
        if case .signIn(let request) = operation.subject, operation.tokenHash == nil, state != .approved,
            let userID = operation.userID
        {
            try SignInPushes(knownBrowserID: request.knownBrowserID).countDenial(
                by: userID, at: commit.now, in: commit.transaction)
        }
    }

    private static func operation(token: String, for device: Device, in transaction: Transaction) throws
        -> PendingOperation
    {
        guard var operation = try transaction.operation(tokenHash: token.bytes.sha256), operation.kind == .signIn else {
            throw OperationError.notFound
        }
        if let taker = operation.deviceID, taker != device.id { throw OperationError.alreadyUsed }
        operation.deviceID = device.id
        return operation
    }

    private static func operation(id: String, for device: Device, in transaction: Transaction) throws
        -> PendingOperation
    {
        guard let operation = try transaction.operation(id: id) else { throw OperationError.notFound }
        if operation.deviceID == device.id { return operation }
        // Once it is answered, `deviceID` is the winner's, and the user's other phones should learn that they lost.
        guard operation.deviceID == nil || operation.state != .waiting, let userID = operation.userID,
            try transaction.linkedAt(deviceID: device.id, userID: userID) != nil
        else { throw OperationError.notFound }
        return operation
    }
}
