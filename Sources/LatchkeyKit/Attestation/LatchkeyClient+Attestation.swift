extension LatchkeyClient {
    /// Attests the app where that is possible, and returns the DPoP key for new tokens, where DPoP is in use.
    func prepareKey(for metadata: ProviderMetadata) async throws -> (any SigningKey)? {
        let attested = try await attest(startingAfresh: false)
        guard options.usesDPoP, metadata.offersDPoP else { return nil }
        if let attested { return attested }
        return try await sessions.proofKey()
    }

    /// The attested key, where the app and the server can attest. Comes before an operation that has no sign-in.
    ///
    /// An instance that the server does not know gives way to a new one only if the user is enrolling afresh, or if
    /// no sign-in and no key depends on it.
    @discardableResult
    func attest(startingAfresh: Bool) async throws -> (any SigningKey)? {
        guard let attester = provider.attester, try await provider.discovery.metadata().offersAttestation else {
            return nil
        }
        let isSignedIn = try await sessions.load() != nil
        let hasKeys = try await !PhoneState(client: self).record().keyIDs.isEmpty
        return try await attester.prepare(replacingUnknown: startingAfresh || !(isSignedIn || hasKeys))
    }
}

extension Account {
    /// Sends a request to one of the server's own routes, with the app's attestation as well as the access token.
    func sendAsClient(_ request: HTTPRequest) async throws -> HTTPResponse {
        guard let attester = client.provider.attester else { return try await sendToProvider(request) }
        return try await attester.send(key: client.sessions.key(of: snapshot)) {
            try await sendToProvider(request, decoration: $0)
        }
    }
}
