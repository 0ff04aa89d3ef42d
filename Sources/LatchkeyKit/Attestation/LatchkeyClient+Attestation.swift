extension LatchkeyClient {
    /// Attests the app where that is possible, and returns the DPoP key for new tokens, where DPoP is in use.
    func prepareKey(for metadata: ProviderMetadata) async throws -> (any SigningKey)? {
        let attested = metadata.offersAttestation ? try await provider.attester?.prepare() : nil
        guard options.usesDPoP, metadata.offersDPoP else { return nil }
        if let attested { return attested }
        return try await sessions.proofKey()
    }

    /// Comes once before `sendAsClient` in an operation that begins without a sign-in.
    func prepareToEnrol() async throws {
        _ = try await prepareKey(for: provider.discovery.metadata())
    }

    /// Sends a request to one of the server's own routes, with the app's attestation and a DPoP proof.
    func sendAsClient(_ request: HTTPRequest) async throws -> HTTPResponse {
        var key: (any SigningKey)?
        if options.usesDPoP, try await provider.discovery.metadata().offersDPoP {
            key = try await provider.instance?.boundKey()
            if key == nil { key = try await sessions.proofKey() }
        }
        return try await provider.sendAsClient(request, key: key)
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
