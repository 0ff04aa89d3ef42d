import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyStore

/// The one way in which a credential joins an account, whichever route and authority it came by.
package struct Enrolment: Sendable {
    /// How long a push about a new credential is worth sending.
    private static let noticeLifetime: Int64 = 86400

    private let policy: PhonePolicy

    package init(policy: PhonePolicy) {
        self.policy = policy
    }

    /// Spends the authority and stores the credentials, or does neither.
    ///
    /// There are several only when a UAF policy demands several keys at once. They come from one app on one device, so
    /// the first is judged for them all.
    package func add(_ credentials: [Credential], under authority: EnrolmentAuthority, in commit: Commit<some Sendable>)
        throws
    {
        guard let first = credentials.first else { return }
        let context = commit.context
        let transaction = commit.transaction
        try spend(authority, context: context, in: transaction)
        if authority.isNewUser { try Users.create(authority.user, context: context, in: transaction) }
        try store(first, under: authority, context: context, in: transaction)
        if case .invitation(let invitation) = authority.source {
            try apply(invitation.terms, to: first, context: context, in: transaction)
        }
        try checkAttestation(of: first, for: authority.user)
        try checkDeviceLimit(after: first, in: transaction)
        try tellOtherPhones(of: first, at: context.now, in: transaction)
        for other in credentials.dropFirst() { try store(other, under: authority, context: context, in: transaction) }
    }

    /// Uses the authority up, or for a sign-in, checks that it still holds.
    private func spend(_ authority: EnrolmentAuthority, context: ActionContext, in transaction: Transaction) throws {
        switch authority.source {
        case .invitation(let invitation):
            _ = try Invitations.usable(tokenHash: invitation.tokenHash, at: context.now, in: transaction)
            guard try transaction.useInvitation(tokenHash: invitation.tokenHash, at: context.now) else {
                throw EnrolmentError.invitationUsed
            }
        case .signUp(let ticket):
            guard try transaction.spend(ticket) else { throw EnrolmentError.signUpFinished }
            let limit = context.limitedNetwork.map { AttemptLimit("sign-up", $0, maximum: 20, window: 3600) }
            try limit?.count(at: context.now, in: transaction)
        case .trustedIssuer(let voucher):
            try transaction.spend(voucher, orThrow: EnrolmentError.voucherUsed)
        case .recentSignIn(let holder):
            try holder.requireStillSignedIn(at: context.now, in: transaction)
        }
    }

    private func store(
        _ credential: Credential, under authority: EnrolmentAuthority, context: ActionContext,
        in transaction: Transaction
    ) throws {
        let userID = authority.user.id
        guard try transaction.user(id: userID)?.isDisabled == false else { throw EnrolmentError.accountDisabled }
        guard try transaction.credentials(userID: userID).count < Credentials.maximumPerUser else {
            throw EnrolmentError.tooManyCredentials
        }
        if let deviceID = credential.deviceID {
            guard try transaction.link(deviceID: deviceID, toUser: userID, at: context.now) else {
                throw EnrolmentError.deviceRevoked
            }
        }
        guard try transaction.insert(credential) else { throw CredentialError.exists }
        let details: AuditDetails = [
            "credential_id": credential.id, "kind": credential.kind.rawValue, "by": authority.source.kind.rawValue,
            "device_id": credential.deviceID,
        ]
        try context.audit(.credentialAdded, user: userID, client: authority.clientID, details, in: transaction)
    }

    private func apply(
        _ terms: StoredInvitation.Terms, to credential: Credential, context: ActionContext, in transaction: Transaction
    ) throws {
        // A passkey belongs to no app, and passes.
        if let app = credential.binding { try terms.requireIsFor(clientID: app.clientID) }
        guard let replaced = terms.replacedDeviceID, replaced != credential.deviceID else { return }
        try DeviceRevocation.revoke(
            deviceID: replaced, for: credential.userID, by: .replacement, context: context, in: transaction)
    }

    private func checkAttestation(of credential: Credential, for user: User) throws {
        let isAllowed =
            switch credential.details {
            case .passkey: policy.allowsPasskey(for: user)
            case .uaf(let key): policy.accepts(key.binding)
            }
        guard isAllowed else { throw DeviceError.attestationRequired }
    }

    private func checkDeviceLimit(after credential: Credential, in transaction: Transaction) throws {
        guard let limit = policy.deviceLimit, let device = Self.countedDevice(of: credential) else { return }
        let devices = try transaction.credentials(userID: credential.userID).compactMap(Self.countedDevice)
        let isNewDevice = devices.count { $0 == device } == 1
        guard !isNewDevice || Set(devices).count <= limit else { throw EnrolmentError.tooManyDevices }
    }

    private static func countedDevice(of credential: Credential) -> String? {
        switch credential.details {
        case .passkey: nil
        // A key whose device is unknown counts as a device, or the plain UAF routes would be a way round.
        case .uaf: credential.deviceID ?? credential.id
        }
    }

    private func tellOtherPhones(of credential: Credential, at now: Int64, in transaction: Transaction) throws {
        let others = try transaction.phones(userID: credential.userID).filter { $0.id != credential.deviceID }
        // A WebAuthn credential's own ID can be too long for a push.
        let notice = PushMessage(type: PushMessage.noticeType, id: credential.id.bytes.sha256.prefix(16).hex)
        try transaction.queue(notice, for: others, userID: credential.userID, at: now, until: now + Self.noticeLifetime)
    }
}
