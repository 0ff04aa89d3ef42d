/// Who may use the console: a user with the admin role, signed in to this browser with a passkey.
struct ConsoleAccess: Flow {
    static let notAdmin = Refusal(403, "not_admin", "the account does not have the admin role")

    let services: Services

    /// A request that names a token is judged by the token alone.
    func isByCookie(_ request: Request) -> Bool {
        request.headers["Authorization"] == nil && BrowserSessions(services).sessionID(in: request) != nil
    }

    /// The check at the door of the admin API.
    func admit(_ request: Request, toChange: Bool) async throws -> User {
        // The cookie also goes with links from other sites, and with any request of a sibling domain.
        guard ["same-origin", "none", nil].contains(request.headers["Sec-Fetch-Site"]) else {
            throw Refusal(403, "invalid_origin", "the request must come from the console")
        }
        if toChange { try BrowserSessions(services).checkOrigin(of: request) }
        let signedIn = try await database.read { try check(request, in: $0) }
        guard !toChange || request.now - signedIn.session.authentication.time <= Lifetimes.recentSignIn else {
            throw AccessTokenError(
                .insufficientAuthentication, "sign in again to make a change",
                needs: [("max_age", String(Lifetimes.recentSignIn))])
        }
        return signedIn.user
    }

    /// The acting admin as the database has them now, or nil for a request with the admin token.
    func admin(of request: Request, in transaction: Transaction) throws -> User? {
        isByCookie(request) ? try check(request, in: transaction).user : nil
    }

    /// Throws an `AccessTokenError` where signing in again would help.
    func check(_ request: Request, in transaction: Transaction) throws -> SignedIn {
        guard let id = BrowserSessions(services).sessionID(in: request),
            let signedIn = try transaction.signedIn(sessionID: id, at: request.now)
        else { throw AccessTokenError(.invalidToken, "the sign-in has ended") }
        guard signedIn.user.isAdmin else { throw Self.notAdmin }
        // A sign-in that crossed devices could have been relayed, and a key that verifies nobody could be anyone's find.
        let proof = signedIn.session.authentication
        guard proof.strength > .crossDevice, proof.methods.contains("mfa"),
            try transaction.credential(id: proof.credentialID)?.kind == .webauthn
        else {
            throw AccessTokenError(
                .insufficientAuthentication, "sign in with a passkey in this browser, unlocked by a PIN or biometrics")
        }
        return signedIn
    }
}
