import LatchkeyCoding
import LatchkeyCore
import LatchkeyStore

package enum PINError: Error {
    /// The device has no such key.
    case unknownKey
    /// The key has no PIN here, and the attempt brings none.
    case notSet
    /// At zero the key has been suspended.
    case wrong(attemptsLeft: Int)
    /// Wrong PINs have suspended the key.
    case locked
}

/// The PIN as a factor that only the server can check. docs/reference/phone-protocol.md has the construction.
///
/// An attempt is judged and counted in one write, so copies of a phone share its tries, on any number of nodes.
package enum PINs {
    /// For how long an attempt that is sent again gets its first verdict.
    private static let verdictSeconds: Int64 = 3600
    /// For how long a right PIN lets the key answer its challenge.
    private static let unlockSeconds: Int64 = 300

    /// Returns the tries that are left if the PIN is right. Call it only for a request by `device`'s own key.
    package static func check(_ attempt: PINAttempt, from device: Device, in commit: Commit<some Sender>) throws -> Int
    {
        let transaction = commit.transaction
        guard let credential = try transaction.credential(id: attempt.key.credentialID),
            credential.deviceID == device.id, credential.binding?.clientID == commit.caller.clientID
        else { throw PINError.unknownKey }
        let earlier = try transaction.pinVerdict(on: attempt.fingerprint, at: credential)
        if earlier?.isRight == false { throw PINError.wrong(attemptsLeft: credential.pinAttemptsLeft ?? 0) }
        if credential.ownSuspension?.cause == .wrongPIN { throw PINError.locked }
        guard credential.suspension == nil else { throw DeviceError.suspended }
        if earlier != nil { return credential.pinAttemptsLeft ?? 0 }

        var pin = try credential.pin ?? firstPIN(in: attempt, at: commit.now)
        try commit.context.charge(.signIn, to: "PIN of " + credential.id, in: transaction)
        // The try is written before it is judged. Otherwise a right guess, which writes less, would win races.
        pin.failures += 1
        try transaction.save(pin, of: credential)
        let isRight = attempt.isRight(for: pin.verifier)
        let verdict = PINVerdict(isRight: isRight, challenge: attempt.challenge, expiresAt: commit.now + verdictSeconds)
        try transaction.insert(verdict, on: attempt.fingerprint, at: credential)
        guard isRight else {
            throw try AfterCommit(PINError.wrong(attemptsLeft: recordFailure(of: pin, at: credential, in: commit)))
        }
        try accept(pin, changingTo: attempt.newVerifier, at: credential, in: commit)
        return PINAttempt.maximumFailures
    }

    /// Whether the PIN of a key that has one has been proved for this challenge.
    package static func isUnlocked(
        _ credential: Credential, for challenge: [UInt8], at now: Int64, in transaction: Transaction
    ) throws -> Bool {
        try transaction.hasRightPIN(for: challenge, of: credential, beyond: now + verdictSeconds - unlockSeconds)
    }

    /// A key whose PIN the phone has checked until now brings its first verifier along. A biometric key has none to bring.
    private static func firstPIN(in attempt: PINAttempt, at now: Int64) throws -> CountedPIN {
        let biometric = [false, true].map { BuiltInUAFModel.platform.traits(isHardwareBacked: $0).aaid }
        guard !biometric.contains(attempt.key.aaid), let verifier = attempt.newVerifier, attempt.isRight(for: verifier)
        else { throw PINError.notSet }
        return CountedPIN(verifier: verifier, setAt: now)
    }

    private static func accept(
        _ pin: CountedPIN, changingTo verifier: [UInt8]?, at credential: Credential, in commit: Commit<some Sender>
    ) throws {
        var next = pin
        next.failures = 0
        if let verifier, verifier != credential.pin?.verifier {
            next = CountedPIN(verifier: verifier, setAt: commit.now)
            try audit(.credentialPINSet, credential, ("changed", credential.pin != nil), in: commit)
        }
        try commit.transaction.save(next, of: credential)
    }

    /// Returns the tries that are left.
    private static func recordFailure(of pin: CountedPIN, at credential: Credential, in commit: Commit<some Sender>)
        throws -> Int
    {
        let left = max(0, PINAttempt.maximumFailures - Int(clamping: pin.failures))
        try audit(.credentialWrongPIN, credential, ("attempts_left", left), in: commit)
        if left == 0 {
            try Suspensions.suspend(
                .credential(credential), for: .wrongPIN, context: commit.context, in: commit.transaction)
            try Phones.tell(of: credential, at: commit.now, in: commit.transaction)
            // The suspension now holds the key, and whoever lifts it grants the next tries.
            var reset = pin
            reset.failures = 0
            try commit.transaction.save(reset, of: credential)
        }
        return left
    }

    private static func audit(
        _ event: AuditEvent, _ credential: Credential, _ detail: (name: String, value: any JSONRepresentable),
        in commit: Commit<some Sender>
    ) throws {
        try commit.context.audit(
            event, user: credential.userID, client: commit.caller.clientID,
            ["credential_id": credential.id, "name": credential.name, detail.name: detail.value], in: commit.transaction
        )
    }
}

extension Credential {
    /// Nil for one whose PIN the server does not check.
    package var pinAttemptsLeft: Int? {
        guard let pin else { return nil }
        return ownSuspension?.cause == .wrongPIN ? 0 : PINAttempt.maximumFailures - Int(clamping: pin.failures)
    }
}
