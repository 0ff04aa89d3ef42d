extension Account {
    /// Forgets the tokens, and then has the provider revoke them.
    ///
    /// It throws `notRevoked` when the provider could not be told. The user is signed out on this device all the same.
    /// - Returns: False when the provider offers no revocation, or the account was signed out already.
    @discardableResult
    public func signOut() async throws -> Bool {
        let (sessions, id) = (client.sessions, snapshot.id)
        let ended: Session? = try await sessions.withLock { session in
            guard session?.id == id else { return nil }
            try await sessions.save(nil)
            return session
        }
        guard let ended else { return false }
        do {
            // The tokens exist nowhere else now, so a caller that goes away must not cut this short.
            return try await Task { [provider = client.provider] in try await provider.revoke(ended) }.value
        } catch {
            throw LatchkeyError(.notRevoked, "signed out here, but the tokens could not be revoked: \(error)")
        }
    }

    /// The page that ends the user's session in the browser too (OpenID Connect RP-Initiated Logout).
    ///
    /// It can be asked for after `signOut()`. `returnURL` must be registered with the provider, which hands `state` to it.
    public func logoutURL(returningTo returnURL: URL? = nil, state: String? = nil) async throws -> URL {
        let form: Form = [
            "id_token_hint": snapshot.idToken, "client_id": client.clientID,
            "post_logout_redirect_uri": returnURL?.absoluteString, "state": state,
        ]
        return try await URL(checking: form.appended(to: client.provider.discovery.require(.endSession)))
    }
}
