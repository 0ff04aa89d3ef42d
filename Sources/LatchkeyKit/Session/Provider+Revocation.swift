extension Provider {
    /// RFC 7009. False when the provider offers no revocation.
    @discardableResult
    func revoke(_ session: Session) async throws -> Bool {
        guard try await discovery.find(.revocation) != nil else { return false }
        if let token = session.refreshToken { try await revoke(token, hint: "refresh_token") }
        for token in session.accessTokens.values {
            do {
                try await revoke(token.value, hint: "access_token")
            } catch  where session.refreshToken != nil {
                // The grant has ended, and section 2 lets a provider leave its access tokens to expire.
            }
        }
        return true
    }

    private func revoke(_ token: String, hint: String) async throws {
        try await post(["token": token, "token_type_hint": hint], to: .revocation, key: nil).check("revocation")
    }
}
