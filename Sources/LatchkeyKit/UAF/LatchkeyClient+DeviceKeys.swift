extension LatchkeyClient {
    /// Makes a UAF key on this device for the invited user, and returns their username. It signs nobody in.
    ///
    /// Only success spends the invitation, so it can be used again if the user cancels.
    @discardableResult
    public func enrol(_ invitation: Invitation, using key: DeviceKey) async throws -> String? {
        let token = try invitation.token(for: self)
        try await prepareToEnrol()
        let agent = UAFAgent(key, of: self)
        let before = try await agent.registrations().map(\.keyID)
        try await agent.perform(.registration) { [self] request in
            var request = request
            request.headers["Authorization"] = "Bearer " + token
            return try await sendAsClient(request)
        }
        return try await agent.registrations().first { !before.contains($0.keyID) }?.username
    }

    /// The usernames that have a key on this device. It touches no network, and asks the user nothing.
    public func accounts(using key: DeviceKey) async throws -> [String] {
        try await UAFAgent(key, of: self).registrations().compactMap(\.username)
            .reduce(into: []) { if !$0.containsSameBytes(as: $1) { $0.append($1) } }
    }

    /// The authenticators with their state, for `changeSecret(asking:)`, `status()` and the like.
    public func authenticators(of key: DeviceKey) -> [any UAFAuthenticator] {
        UAFAgent(key, of: self).uaf.authenticators
    }

    /// Deletes this device's keys of one account, or of all, without telling the server.
    ///
    /// It is the way out of a forgotten PIN. Where the user can still sign in, use `Account.removeDeviceKey`.
    public func forgetDeviceKeys(_ key: DeviceKey, of username: String? = nil) async throws {
        try await UAFAgent(key, of: self).forgetKeys(of: username)
    }
}

extension Account {
    /// Makes a UAF key on this device for this user. It needs the scope `account` and a recent sign-in.
    public func addDeviceKey(_ key: DeviceKey) async throws {
        try await UAFAgent(key, of: client).perform(.registration) { try await self.sendAsClient($0) }
    }

    /// Removes this user's keys from this device and from the server, which ends the sign-ins that they began.
    ///
    /// It needs the scope `account` and a recent sign-in.
    public func removeDeviceKey(_ key: DeviceKey) async throws {
        let agent = UAFAgent(key, of: client)
        // The server picks out those that are this user's.
        let held = try await agent.registrations().map(\.keyID.base64URL)
        guard !held.isEmpty else { return }
        try await agent.perform(.deregistration, context: JSON.Object(["key_ids": held])) {
            try await self.sendAsClient($0)
        }
    }
}
