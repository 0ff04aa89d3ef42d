/// What holds for every new credential, whichever route and authority it came by.
struct EnrolmentRules: Flow {
    /// How long a push about a new credential is worth sending.
    private static let noticeLifetime: Int64 = 86400

    let services: Services

    func imposed(on authority: EnrolmentAuthority, request: Request) -> EnrolmentAuthority {
        var ruled = authority
        ruled.sequels.append { credential, transaction in
            try checkAttestation(of: credential, for: authority.user)
            try checkDeviceLimit(after: credential, in: transaction)
            let others = try transaction.phones(userID: credential.userID).filter { $0.deviceID != credential.deviceID }
            try transaction.queue(
                PushMessage(type: PushMessage.noticeType, id: credential.noticeID), for: others,
                userID: credential.userID, at: request.now, until: request.now + Self.noticeLifetime)
        }
        return ruled
    }

    private func checkAttestation(of credential: Credential, for user: User) throws {
        let isAllowed =
            credential.kind == .webauthn
            ? settings.phone.allowsPasskey(for: user) : settings.phone.accepts(instanceID: credential.instanceID)
        guard isAllowed else { throw PhoneRefusal.attestationRequired }
    }

    private func checkDeviceLimit(after credential: Credential, in transaction: Transaction) throws {
        guard credential.kind == .uaf, let limit = settings.phone.deviceLimit else { return }
        // A key whose device is unknown counts as a device, or the plain UAF routes would be a way round.
        let devices = try transaction.credentials(userID: credential.userID).filter { $0.kind == .uaf }
            .map { $0.deviceID ?? $0.id }
        let isNewDevice = devices.count { $0 == credential.deviceID ?? credential.id } == 1
        guard !isNewDevice || Set(devices).count <= limit else {
            throw Refusal(409, "too_many_devices", "the account has as many devices as it may have; revoke one first")
        }
    }
}

extension Credential {
    /// A WebAuthn credential's own ID can be too long for a push.
    var noticeID: String { id.bytes.sha256.prefix(16).hex }
}
