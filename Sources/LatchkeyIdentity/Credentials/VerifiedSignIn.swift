import LatchkeyStore

/// A proof of identity that has been checked, and is not yet recorded. Every way to sign in ends in one of these.
package struct VerifiedSignIn: Sendable {
    /// The credential was used again or removed, or its user disabled, between the check and the record.
    package struct Overtaken: Error {
        package let kind: Credential.Kind
    }

    /// What a credential's signature said about it.
    package struct Use: Sendable {
        let credential: Credential
        let signCount: Int64
        /// The flag may change, as when a platform starts to sync. That locks nobody out.
        package var isBackupEligible = false
        /// Whether the key is known to be in software. A claim of hardware that nothing proves is neither.
        package var isSoftware = false
        /// Whether its authenticator is older than its model's metadata asks for.
        package var isOutdated = false

        package init(of credential: Credential, signCount: UInt32) {
            self.credential = credential
            self.signCount = Int64(signCount)
        }

        var isHardware: Bool { credential.isAttestedHardware && !isBackupEligible }
    }

    package let authentication: Authentication
    private let uses: [Use]
    private let kind: Credential.Kind
    private let clientID: String?
    private let context: ActionContext

    /// `others` are further keys of the same user, where a policy demands several at once.
    package init(by first: Use, and others: [Use] = [], verifiesUser: Bool, clientID: String?, context: ActionContext) {
        uses = [first] + others
        kind = first.credential.kind
        self.clientID = clientID
        self.context = context

        let isHardware = uses.contains(where: \.isHardware)
        var methods: [Authentication.Method] = [.proofOfPossession, .userPresence]
        if isHardware {
            methods.append(.hardwareKey)
        } else if uses.allSatisfy(\.isSoftware) {
            methods.append(.softwareKey)
        }
        if verifiesUser { methods.append(.multipleFactors) }

        var authentication = Authentication(
            userID: first.credential.userID, credentialID: first.credential.id, methods: methods,
            strength: isHardware ? .hardwareProtected : .phishingResistant, time: context.now)
        authentication.deviceID = first.credential.deviceID
        self.authentication = authentication
    }

    /// Moves the counters and writes the audit record. Call it in the commit that spends the challenge.
    package func record(in commit: Commit<some Sendable>) throws {
        let transaction = commit.transaction
        let overtaken = Overtaken(kind: kind)
        try transaction.requireStillProven(authentication, orThrow: overtaken)
        for use in uses {
            try transaction.recordUse(
                of: use.credential, signCount: use.signCount,
                isSynced: use.credential.isSynced || use.isBackupEligible, at: context.now, orThrow: overtaken)
        }
        let details: AuditDetails = [
            "method": kind.rawValue, "credential_id": authentication.credentialID,
            "outdated": uses.contains(where: \.isOutdated) ? true : nil,
        ]
        try context.audit(.signedIn, user: authentication.userID, client: clientID, details, in: transaction)
    }

    var credentialIDs: [String] { uses.map(\.credential.id) }
}
