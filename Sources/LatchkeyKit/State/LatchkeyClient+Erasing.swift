import LatchkeyCoding
import LatchkeyCore
import LatchkeyUAF

extension LatchkeyClient {
    /// Deletes this client's sign-ins, keys and records from the device, however damaged they are.
    ///
    /// It is the last resort, for when the user asks to start afresh: it tells the server nothing, and the user then
    /// needs a new invitation. It goes on past a step that fails, and throws the first failure at the end.
    /// - Parameter key: The app's device key, with all of its authenticators. Nil for an app that has none.
    public func eraseLocalState(including key: DeviceKey?) async throws {
        let phone = PhoneState(oauth.storage)
        let steps: [() async throws -> Void] = [
            sessions.eraseSessions, sessions.eraseProofKey, { try await self.eraseAuthenticators(of: key) },
            phone.erase, { try await self.provider.instance?.erase() },
        ]
        var failures: [any Error] = []
        for step in steps {
            do { try await step() } catch { failures.append(error) }
        }
        await sessions.standing.save(.good)
        oauth.offerNews.changes.fire()
        provider.log.record(LogEvent(.erased, error: failures.first))
        if let failure = failures.first { throw failure }
    }

    /// A store cannot list its items, so the authenticators are watched for the names of theirs.
    private func eraseAuthenticators(of key: DeviceKey?) async throws {
        guard let key else { return }
        let watched = NameRecordingStore(store: oauth.storage.store)
        var client = oauth
        client.storage.store = watched
        let agent = PhoneClient(client, key: key, name: nil, reportedID: nil, linkOrigin: nil).agent
        for authenticator in agent.uaf.authenticators {
            // A damaged list fails here. Once it is deleted, nothing can find the keys that it named.
            try? await authenticator.deregister(appID: agent.appID, keyID: nil)
        }
        for name in watched.names.withLock({ $0 }) {
            try await watched.store.withLock(name) { try await watched.store.write(name, nil) }
        }
    }
}

private struct NameRecordingStore: StateStore {
    let store: any StateStore
    let names = Locked(Set<String>())

    func read(_ name: String) async throws -> [UInt8]? {
        names.withLock { _ = $0.insert(name) }
        return try await store.read(name)
    }

    func write(_ name: String, _ value: [UInt8]?) async throws { try await store.write(name, value) }

    func withLock<Result: Sendable>(_ name: String, _ body: @Sendable () async throws -> Result) async throws -> Result
    {
        names.withLock { _ = $0.insert(name) }
        return try await store.withLock(name, body)
    }
}
