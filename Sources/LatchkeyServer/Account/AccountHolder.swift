/// A user who is managing their own account: by an access token with the scope `account`, or by our cookie.
struct AccountHolder: Sendable {
    enum Means: Sendable {
        case grant(OwnAccessTokens.Bearer)
        case session(id: String)
    }

    let user: User
    let authentication: Authentication
    let means: Means

    init(_ request: Request, services: Services) async throws {
        if let presented = try PresentedToken(headers: request.headers) {
            let bearer = try await OwnAccessTokens(services).bearer(presented, of: request, scope: .account)
            (user, authentication, means) = (bearer.user, bearer.grant.authentication, .grant(bearer))
        } else if let signedIn = try await BrowserSessions(services).current(request) {
            if !["GET", "HEAD"].contains(request.method) { try BrowserSessions(services).checkOrigin(of: request) }
            (user, authentication, means) = (
                signedIn.user, signedIn.session.authentication, .session(id: signedIn.session.id)
            )
        } else {
            throw AccessTokenError(.missingToken, "sign in, or send a token")
        }
    }

    var bearer: OwnAccessTokens.Bearer? { if case .grant(let bearer) = means { bearer } else { nil } }

    /// The device that the user is acting on, if it is known.
    func deviceID(in transaction: Transaction) throws -> String? {
        switch means {
        case .grant(let bearer): bearer.grant.deviceID ?? authentication.deviceID
        case .session(let id): try authentication.deviceID ?? transaction.deviceID(sessionID: id, userID: user.id)
        }
    }

    /// A change needs a sign-in of the last five minutes, on this device.
    func requireRecentSignIn(at now: Int64) throws {
        guard authentication.strength > .crossDevice, now - authentication.time <= Lifetimes.recentSignIn else {
            throw AccessTokenError(
                .insufficientAuthentication, "sign in again, on this device, to change the account",
                usesDPoP: bearer?.usesDPoP ?? false,
                needs: [("max_age", String(Lifetimes.recentSignIn))])
        }
    }

    /// Call this in the transaction of a change, in case the sign-in has been ended meanwhile.
    func requireStillSignedIn(in transaction: Transaction, at now: Int64) throws {
        let isLive =
            switch means {
            case .grant(let bearer): try transaction.liveGrant(id: bearer.grant.id, at: now) != nil
            case .session(let id): try transaction.signedIn(sessionID: id, at: now) != nil
            }
        guard isLive else {
            throw AccessTokenError(.invalidToken, "the sign-in has ended", usesDPoP: bearer?.usesDPoP ?? false)
        }
    }
}
