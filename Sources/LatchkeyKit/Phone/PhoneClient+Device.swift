import LatchkeyCoding
import LatchkeyCore
import LatchkeyUAF

extension PhoneClient {
    /// Brings this device and the server into step. Call it at each start of the app. It asks the user nothing.
    ///
    /// It settles an enrolment that was cut short, and clears what a restore, a revocation or a change of biometrics has
    /// left stale. When the server cannot be reached it throws. It deletes no key that could still be good, and leaves
    /// alone the keys that the app registered through the UAF API.
    public func start() async throws -> PhoneStatus {
        do {
            return try await change { JSON.Object(["reported_id": reportedID ?? $0.reportedID]) }
        } catch let error as LatchkeyError where error.needsEnrolment || error.code == .suspended {
            return try await state.exclusively {
                try await discardUnusableKeys()
                let held = try await heldKeys()
                let status = error.code == .suspended ? PhoneStatus(suspending: held) : PhoneStatus(nil, held: held)
                await learnStanding(from: status)
                return status
            }
        }
    }

    /// Changes the name that the user knows this device by.
    public func rename(to name: String) async throws {
        try await clearingIfRevoked { try await send(.device, JSON.Object(["name": name])).check("the new name") }
    }

    /// Revokes this device for one account, or for all, and deletes their keys. It needs no PIN.
    ///
    /// When that would leave an account no way in, it is refused with the server error `last_credential`, unless
    /// `evenIfLast`. A server that does not know the device, or has suspended it, cannot be told. Then it throws
    /// `unknownDevice` or `suspended` unless `evenIfLast`, with which the keys are deleted here alone.
    public func forget(_ username: String? = nil, evenIfLast: Bool = false) async throws {
        _ = try await forgetTellingServer(username, evenIfLast: evenIfLast)
    }

    /// The same. Returns false if the keys were deleted here alone, and the server may still list them.
    package func forgetTellingServer(_ username: String?, evenIfLast: Bool) async throws -> Bool {
        var isTold = true
        do {
            try await clearingIfRevoked { try await revoke(for: username, evenIfLast: evenIfLast) }
        } catch let error as LatchkeyError where [.unknownDevice, .suspended].contains(error.code) {
            guard evenIfLast else { throw error }
            isTold = false
        } catch let error as LatchkeyError where error.needsEnrolment {
            // The server has nothing to revoke.
        }
        try await state.exclusively {
            guard let username else { return try await deleteAllKeys() }
            let owned = try await state.record().keyIDs
            try await deleteKeys { owned.contains($0.keyID) && Username.matches($0.username, username) }
        }
        await client.sessions.standing.save(.good)
        await client.recheckSessions()
        // With its last account the server has revoked the device, and then the device key goes too.
        if username != nil { _ = try await start() }
        return isTold
    }

    private func revoke(for username: String?, evenIfLast: Bool) async throws {
        var userID: String?
        if let name = username {
            let record = try await send(.device).read("the device", PhoneRecord.init(json:))
            userID = record.accounts.first { Username.matches($0.username, name) }?.userID
            if userID == nil {
                if try await heldKeys().contains(where: { Username.matches($0.username, name) }) { return }
                throw LatchkeyError(.invalidConfiguration, "this device has no such account")
            }
        }
        let claims = JSON.Object(["user_id": userID, "confirm": evenIfLast ? "last" : nil])
        try await send(.forget, claims).check("the device's revocation")
    }

    /// Sends the changes that `members` makes of the stored record, and brings the keys into step with the reply.
    ///
    /// It asks the user nothing, so before a takeover it only reads.
    @discardableResult
    func change(_ members: @Sendable (PhoneState.Record) -> JSON.Object) async throws -> PhoneStatus {
        try await clearingIfRevoked {
            try await state.exclusively {
                let held = try await JSON.Object(["held_keys": heldKeyNames()])
                let changes = try await members(state.update { _ in })
                do {
                    return try await reconcile(with: sendWithoutTakeover(.device, changes.merging(held)))
                } catch let error as LatchkeyError where error.needsTakeover {
                    return try await reconcile(with: sendWithoutTakeover(.device, held))
                }
            }
        }
    }

    /// The UAF keys that belong to the device.
    func heldKeys() async throws -> [UAFRegistration] {
        let owned = try await state.record().keyIDs
        return try await agent.registrations().filter { owned.contains($0.keyID) }
    }

    private func heldKeyNames() async throws -> [PhoneAccount.Key] {
        let owned = try await state.record().keyIDs
        var names: [PhoneAccount.Key] = []
        for authenticator in agent.uaf.authenticators {
            let keys = try await authenticator.registrations(appID: agent.appID).filter { owned.contains($0.keyID) }
            guard !keys.isEmpty else { continue }
            let aaid = try await authenticator.info().traits.aaid.description
            names += keys.map { PhoneAccount.Key(aaid: aaid, keyID: $0.keyID) }
        }
        return names.suffix(PhoneRecord.maximumHeldKeys)
    }

    /// Call it before a key is confirmed. That replaces older keys of the same name, which may be another user's by now.
    func adoptUsernames(of record: PhoneRecord) async throws {
        let pairs = record.accounts.flatMap { account in account.keys.map { ($0.keyID, account.username) } }
        try await agent.uaf.rename(Dictionary(pairs) { first, _ in first })
    }

    /// For a name that no key here has. The operator may have given it to one of this device's accounts.
    func lookForRenamedAccount(_ username: String?) async throws {
        let held = try await heldKeys()
        guard let username, !held.isEmpty, !held.contains(where: { Username.matches($0.username, username) }) else {
            return
        }
        _ = try await start()
    }

    /// Confirms the keys that the device's record lists. One that it neither lists nor calls revoked is kept.
    ///
    /// Only inside `state.exclusively`.
    func reconcile(with reply: HTTPResponse) async throws -> PhoneStatus {
        let record = try reply.read("the device", PhoneRecord.init(json:))
        let listed = Set(record.accounts.flatMap(\.keys).map(\.keyID))
        try await discardUnusableKeys()
        try await deleteKeys(record.revokedKeys.map(\.keyID), revokedBy: reply.installation)
        try await agent.uaf.recordHome(reply.installation, of: listed)
        try await adoptUsernames(of: record)
        let counts = record.accounts.flatMap(\.keys).compactMap { key in key.pinAttemptsLeft.map { (key.keyID, $0) } }
        try await agent.uaf.recordAttemptsLeft(Dictionary(counts) { first, _ in first })
        for authenticator in agent.uaf.authenticators {
            for key in try await authenticator.registrations(appID: agent.appID)
            where key.isPending && listed.contains(key.keyID) {
                try await authenticator.confirm(appID: agent.appID, keyID: key.keyID)
            }
        }
        let stored = try await state.record()
        let owned = try await listed.union(heldKeys().map(\.keyID))
        let tag = record.needsTakeover ? nil : try await client.provider.instance?.attestedTag()
        if owned != stored.keyIDs || tag != stored.instanceTag {
            try await state.update { ($0.keyIDs, $0.instanceTag) = (owned, tag) }
        }
        let status = try await PhoneStatus(record, held: heldKeys())
        await learnStanding(from: status)
        return status
    }
}
