import LatchkeyCoding
import LatchkeyCore
import LatchkeyUAF

/// Where this device stands with the server.
public struct PhoneStatus: Sendable, Codable {
    /// Nil when the server does not know this device.
    public internal(set) var deviceID: String?
    public internal(set) var name: String?
    /// The accounts that can sign in and approve here.
    public internal(set) var usernames: [String] = []
    /// The accounts that the server has on this device, but whose key is gone, as after a change of biometrics.
    public internal(set) var usernamesToEnrolAgain: [String] = []
    /// The accounts whose key is here, but which the server does not list. The keys are kept, in case it does again,
    /// until the account enrols afresh or `PhoneClient.forget` is called.
    public internal(set) var dormantUsernames: [String] = []
    /// False also after the push service has called the address dead.
    public internal(set) var hasPushDestination = false

    /// No account can be used until the user has enrolled.
    public var needsEnrolment: Bool { usernames.isEmpty }
}

extension PhoneClient {
    /// Brings this device and the server into step. Call it at each start of the app. It asks the user nothing.
    ///
    /// It settles an enrolment that was cut short, and clears what a restore, a revocation or a change of biometrics has
    /// left stale. When the server cannot be reached it throws. It deletes no key that could still be good, and leaves
    /// alone the keys that the app registered through the UAF API.
    public func start() async throws -> PhoneStatus {
        do {
            return try await change { JSON.Object(["reported_id": reportedID ?? $0.reportedID]) }
        } catch let error as LatchkeyError where error.needsEnrolment {
            return try await state.exclusively {
                try await discardUnusableKeys()
                return try await status(by: nil)
            }
        }
    }

    /// Changes the name that the user knows this device by.
    public func rename(to name: String) async throws {
        try await change { _ in JSON.Object(["name": name]) }
    }

    /// Revokes this device for one account, or for all, and deletes their keys. It needs no PIN.
    ///
    /// When that would leave an account no way in, it is refused with the server error `last_credential`, unless
    /// `evenIfLast`. A server that does not know the device cannot tell, so then it throws `unknownDevice` unless
    /// `evenIfLast`, with which the keys are deleted here alone.
    public func forget(_ username: String? = nil, evenIfLast: Bool = false) async throws {
        do {
            try await clearingIfRevoked { try await revoke(for: username, evenIfLast: evenIfLast) }
        } catch let error as LatchkeyError where error.needsEnrolment && (evenIfLast || error.code != .unknownDevice) {
            // The server has nothing to revoke.
        }
        guard let username else { return try await state.exclusively { try await clear() } }
        try await state.exclusively {
            let owned = try await state.record().keyIDs
            try await deleteKeys { owned.contains($0.keyID) && Username.matches($0.username, username) }
        }
        // With its last account the server has revoked the device, and then the device key goes too.
        _ = try await start()
    }

    private func revoke(for username: String?, evenIfLast: Bool) async throws {
        var userID: String?
        if let name = username {
            let record = try await send(.device).read("the device", PhoneRecord.init(json:))
            userID = record.accounts.first { Username.matches($0.username, name) }?.userID
            if userID == nil {
                if try await status(by: record).dormantUsernames.contains(where: { Username.matches($0, name) }) {
                    return
                }
                throw LatchkeyError(.invalidConfiguration, "this device has no such account")
            }
        }
        let claims = JSON.Object(["user_id": userID, "confirm": evenIfLast ? "last" : nil])
        try await send(.forget, claims).check("the device's revocation")
    }

    /// Sends the changes that `members` makes of the stored record, and brings the keys into step with the reply.
    @discardableResult
    func change(_ members: @Sendable (PhoneState.Record) -> JSON.Object) async throws -> PhoneStatus {
        try await clearingIfRevoked {
            try await state.exclusively {
                let reply = try await send(.device, members(state.update { _ in }))
                return try await reconcile(with: reply.read("the device", PhoneRecord.init(json:)))
            }
        }
    }

    /// Runs `body`, and deletes the device's keys if the server has revoked it or its device key is gone.
    func clearingIfRevoked<Value>(_ body: () async throws -> Value) async throws -> Value {
        let before = try await state.deviceKey()?.publicKey
        do {
            return try await body()
        } catch let error as LatchkeyError where error.needsEnrolment {
            try await state.exclusively {
                // The verdict is about the key that asked, and another task may have enrolled since.
                guard try await state.deviceKey()?.publicKey == before else { return }
                if before == nil || error.code == .deviceRevoked { try await clear() }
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

    func deleteKeys(where isUnwanted: (UAFRegistration) -> Bool) async throws {
        let deleted = try await agent.deleteKeys(where: isUnwanted)
        if !deleted.isEmpty { try await state.update { $0.keyIDs.subtract(deleted) } }
    }

    /// Confirms the keys that the server lists. One that it does not list is unknown, not revoked, and so is kept.
    func reconcile(with record: PhoneRecord) async throws -> PhoneStatus {
        try await discardUnusableKeys()
        let listed = Set(record.accounts.flatMap(\.keys).map(\.keyID))
        for authenticator in agent.uaf.authenticators {
            for key in try await authenticator.registrations(appID: agent.appID)
            where key.isPending && listed.contains(key.keyID) {
                try await authenticator.confirm(appID: agent.appID, keyID: key.keyID)
            }
        }
        let stored = try await state.record().keyIDs
        let owned = try await listed.union(stored.intersection(agent.registrations().map(\.keyID)))
        if owned != stored { try await state.update { $0.keyIDs = owned } }
        return try await status(by: record)
    }

    /// Nil stands for a device that the server does not know.
    private func status(by record: PhoneRecord?) async throws -> PhoneStatus {
        let owned = try await state.record().keyIDs
        let held = try await agent.registrations().filter { owned.contains($0.keyID) }
        let heldIDs = Set(held.map(\.keyID))
        var status = PhoneStatus(
            deviceID: record?.deviceID, name: record?.name, hasPushDestination: record?.pushService != nil)
        for account in record?.accounts ?? [] {
            if account.keys.contains(where: { heldIDs.contains($0.keyID) }) {
                status.usernames.append(account.username)
            } else {
                status.usernamesToEnrolAgain.append(account.username)
            }
        }
        let listedIDs = Set((record?.accounts ?? []).flatMap(\.keys).map(\.keyID))
        for name in held.filter({ !listedIDs.contains($0.keyID) }).compactMap(\.username)
        where !(status.usernames + status.dormantUsernames).containsSameBytes(as: name) {
            status.dormantUsernames.append(name)
        }
        return status
    }

    /// The push address stays: it belongs to the installation, and goes to the server with the next enrolment.
    private func clear() async throws {
        try await discardUnusableKeys()
        let owned = try await state.record().keyIDs
        _ = try await agent.deleteKeys { owned.contains($0.keyID) }
        try await state.update { $0.keyIDs = [] }
        try await state.deleteDeviceKey()
    }
}
