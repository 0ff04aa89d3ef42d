/// The UAF client of one `LatchkeyClient`.
struct UAFAgent: Sendable {
    let client: LatchkeyClient
    var uaf: UAFClient
    private let caller: UAFCaller

    init(_ key: DeviceKey, of client: LatchkeyClient) {
        let (store, options) = (client.sessions.store, client.options)
        let state = PrefixedStore(prefix: client.deviceSlot + ".", store: store)
        let storage = DeviceKey.Storage(
            keys: options.keyStore ?? SoftwareKeyStore(store: store), store: state, clock: options.clock)
        self.client = client
        uaf = UAFClient(
            authenticators: key.authenticators(storage), store: state, transport: options.transport,
            prompts: key.prompts, clock: options.clock)
        caller = UAFCaller(key.facet ?? Self.bundleFacet ?? UAFFacet(client.provider.issuer.origin ?? ""))
    }

    private static var bundleFacet: UAFFacet? {
        #if os(iOS)
            Bundle.main.bundleIdentifier.map(UAFFacet.iOS(bundleID:))
        #else
            nil
        #endif
    }

    var appID: String { (client.provider.issuer.origin ?? "") + "/uaf/facets" }

    func registrations() async throws -> [UAFRegistration] {
        var all: [UAFRegistration] = []
        for authenticator in uaf.authenticators { all += try await authenticator.registrations(appID: appID) }
        return all
    }

    /// Deletes the keys that `isUnwanted` picks, and returns their IDs.
    func deleteKeys(where isUnwanted: (UAFRegistration) -> Bool) async throws -> [[UInt8]] {
        var deleted: [[UInt8]] = []
        for authenticator in uaf.authenticators {
            for key in try await authenticator.registrations(appID: appID) where isUnwanted(key) {
                try await authenticator.deregister(appID: appID, keyID: key.keyID)
                deleted.append(key.keyID)
            }
        }
        return deleted
    }

    /// Answers a request that came inside `reply`, and binds the answer to that reply's connection.
    func respond(
        to request: String, in reply: HTTPResponse, as operation: UAFOperation = .authentication, account: String?
    ) async throws -> UAFMessage {
        // Anything else would let a server's "sign in" make or delete keys.
        guard (try? UAFRequest(message: request))?.header.operation == operation else {
            throw LatchkeyError(.malformed, "the server's UAF request is of another operation")
        }
        return try await uaf.processUAFOperation(
            UAFMessage(request), from: caller,
            channelBinding: UAFChannelBinding(serverCertificate: reply.serverCertificate),
            account: account)
    }

    /// Does the housekeeping that a reply of an OAuth route calls for, and throws if that reply is a refusal.
    func settle(_ response: UAFMessage, by reply: HTTPResponse) async throws {
        let refused = try? reply.members?.optional("uaf_status", .uafStatus)
        if let status = (200..<300).contains(reply.status) ? .ok : refused {
            try? await uaf.notifyUAFResult(status, for: response)
        }
        if refused == .unknownKeyID { throw LatchkeyError.unknown("this device's key", serverError: reply.errorName) }
        try reply.check("the UAF response")
    }
}

extension LatchkeyClient {
    /// A key works only with the client that enrolled it, so clients that share a store must not see each other's.
    var deviceSlot: String { [provider.issuer.text, clientID].json.serialized.sha256.prefix(8).hex }
}

private struct PrefixedStore: StateStore {
    let prefix: String
    let store: any StateStore

    func read(_ name: String) async throws -> [UInt8]? { try await store.read(prefix + name) }
    func write(_ name: String, _ value: [UInt8]?) async throws { try await store.write(prefix + name, value) }

    func withLock<Result: Sendable>(_ name: String, _ body: @Sendable () async throws -> Result) async throws -> Result
    {
        try await store.withLock(prefix + name, body)
    }
}
