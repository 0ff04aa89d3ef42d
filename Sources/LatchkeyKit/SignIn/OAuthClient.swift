import LatchkeyCore

/// One app at one provider, whoever is signed in: how it gets tokens, and where it keeps them.
struct OAuthClient: Sendable {
    let provider: Provider
    let storage: ClientStorage
    let sessions: SessionStore
    let redirect: Redirect?
    let usesDPoP: Bool
    let usesPushedRequests: Bool

    /// Attests the app where that is possible, and returns the DPoP key for new tokens, where DPoP is in use.
    func prepareKey(for metadata: ProviderMetadata) async throws -> (any SigningKey)? {
        let attested = try await attest(startingAfresh: false)
        guard usesDPoP, metadata.offersDPoP else { return nil }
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
        let hasKeys = try await !PhoneState(storage).record().keyIDs.isEmpty
        return try await attester.prepare(replacingUnknown: startingAfresh || !(isSignedIn || hasKeys))
    }
}
