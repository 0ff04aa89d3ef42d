/// Where this device stands with the server.
public struct PhoneStatus: Sendable {
    /// Nil when the server does not know this device.
    public internal(set) var deviceID: String?
    public internal(set) var name: String?
    /// The accounts that can sign in and approve here.
    public internal(set) var usernames: [String] = []
    /// The accounts that the server has on this device, but whose key is gone, as after a change of biometrics.
    public internal(set) var usernamesToEnrolAgain: [String] = []
    /// False also after the push service has called the address dead.
    public internal(set) var hasPushDestination = false

    /// No account can be used until the user has enrolled.
    public var needsEnrolment: Bool { usernames.isEmpty }
}

extension PhoneClient {
    /// How long the server may still act on an enrolment that was sent.
    private static let enrolmentSeconds: Int64 = 300

    /// Brings this device and the server into step. Call it at each start of the app. It asks the user nothing.
    ///
    /// It settles an enrolment that was cut short, and clears what a restore, a revocation or a change of biometrics has
    /// left stale. When the server cannot be reached it throws, and deletes no key that could still be good. It leaves
    /// alone the keys that the app registered through the UAF API.
    public func start() async throws -> PhoneStatus {
        do {
            return try await change { JSON.Object(["reported_id": reportedID ?? $0.reportedID]) }
        } catch let error as LatchkeyError where error.needsEnrolment {
            return PhoneStatus()
        }
    }

    /// Changes the name that the user knows this device by.
    public func rename(to name: String) async throws {
        try await change { _ in JSON.Object(["name": name]) }
    }

    /// Revokes this device for one account, or for all, and deletes their keys. It needs no PIN.
    ///
    /// When that would leave an account no way in, it is refused with the server error `last_credential`, unless
    /// `evenIfLast`.
    public func forget(_ username: String? = nil, evenIfLast: Bool = false) async throws {
        do {
            try await clearingIfDisowned {
                var userID: String?
                if let username {
                    let accounts = try await send(.device).read("the device", PhoneRecord.init(json:)).accounts
                    userID = accounts.first { $0.username.lowercased() == username.lowercased() }?.userID
                    guard userID != nil else {
                        throw LatchkeyError(.invalidConfiguration, "this device has no such account")
                    }
                }
                let claims = JSON.Object(["user_id": userID, "confirm": evenIfLast ? "last" : nil])
                try await send(.forget, claims).check("the device's revocation")
            }
        } catch let error as LatchkeyError where error.needsEnrolment {
            return
        }
        guard username == nil else {
            _ = try await start()
            return
        }
        try await state.exclusively { try await clear() }
    }

    /// Sends the changes that `members` makes of the stored record, and brings the keys into step with the reply.
    @discardableResult
    func change(_ members: @Sendable (PhoneState.Record) -> JSON.Object) async throws -> PhoneStatus {
        try await clearingIfDisowned {
            try await state.exclusively {
                let reply = try await send(.device, members(state.update { _ in }))
                return try await reconcile(with: reply.read("the device", PhoneRecord.init(json:)))
            }
        }
    }

    /// Runs `body`, and deletes what is stale if the server turns out not to know this device, or to have revoked it.
    func clearingIfDisowned<Value>(_ body: () async throws -> Value) async throws -> Value {
        let before = try await state.deviceKey()?.publicKey
        do {
            return try await body()
        } catch let error as LatchkeyError where error.needsEnrolment {
            try await state.exclusively {
                // The verdict is about the key that asked, and another task may have enrolled since.
                guard try await state.deviceKey()?.publicKey == before else { return }
                if before == nil || error.code == .deviceRevoked { return try await clear() }
                if error.serverError == "unknown_device" { try await clearUnlessEnrolledSince() }
            }
            throw error
        }
    }

    /// Without its device key, the UAF keys that a restore may have brought are of no use.
    func makeDeviceKeyIfMissing() async throws {
        guard try await state.deviceKey() == nil else { return }
        try await state.exclusively {
            guard try await state.deviceKey() == nil else { return }
            try await clear()
            try await state.createDeviceKey()
        }
    }

    // The rest run inside `state.exclusively`.

    func discardUnusableKeys() async throws {
        for authenticator in agent.uaf.authenticators {
            try await authenticator.discardUnusableKeys(appID: agent.appID)
        }
    }

    /// Confirms the keys that the server lists, and deletes the device's others. Nil stands for an unknown device.
    @discardableResult
    func reconcile(with record: PhoneRecord?, isEnrolmentSettled: Bool = false) async throws -> PhoneStatus {
        if isEnrolmentSettled { try await state.update { $0.enrolmentSentAt = nil } }
        try await discardUnusableKeys()
        let now = agent.client.options.clock.now.unixSeconds
        let stored = try await state.record()
        let mayStillArrive = stored.enrolmentSentAt.map { abs(now - $0) < Self.enrolmentSeconds }
        let accounts = record?.accounts ?? []
        let listed = Set(accounts.flatMap(\.keys).map(\.keyID))
        var (held, owned) = (Set<[UInt8]>(), listed)
        for authenticator in agent.uaf.authenticators {
            for key in try await authenticator.registrations(appID: agent.appID) {
                if listed.contains(key.keyID) {
                    if key.isPending { try await authenticator.confirm(appID: agent.appID, keyID: key.keyID) }
                    held.insert(key.keyID)
                } else if stored.keyIDs.contains(key.keyID), key.isPending, mayStillArrive == true {
                    owned.insert(key.keyID)
                } else if stored.keyIDs.contains(key.keyID) {
                    try await authenticator.deregister(appID: agent.appID, keyID: key.keyID)
                }
            }
        }
        if owned != stored.keyIDs { try await state.update { $0.keyIDs = owned } }
        func hasKey(_ account: PhoneAccount) -> Bool { account.keys.contains { held.contains($0.keyID) } }
        return PhoneStatus(
            deviceID: record?.deviceID, name: record?.name, usernames: accounts.filter(hasKey).map(\.username),
            usernamesToEnrolAgain: accounts.filter { !hasKey($0) }.map(\.username),
            hasPushDestination: record?.pushService != nil)
    }

    /// An enrolment may have held the lock since the server spoke, so it is asked again.
    private func clearUnlessEnrolledSince() async throws {
        do {
            _ = try await send(.device)
        } catch let error as LatchkeyError where error.serverError == "unknown_device" {
            try await reconcile(with: nil)
        }
    }

    /// The push address stays: it belongs to the installation, and goes to the server with the next enrolment.
    private func clear() async throws {
        try await reconcile(with: nil, isEnrolmentSettled: true)
        try await state.deleteDeviceKey()
    }
}
