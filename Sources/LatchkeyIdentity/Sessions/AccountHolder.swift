import LatchkeyStore

/// A user who is managing their own account: through an app's grant, or in a browser.
package struct AccountHolder: Sendable {
    package enum Means: Sendable {
        /// `isKeyBound` says whether the token that was shown needs a DPoP proof.
        case grant(Grant, isKeyBound: Bool)
        case session(id: String)
    }

    /// Signing in again would help.
    package struct Refused: Error {
        package enum Cause: Sendable {
            case signInEnded, signInNotRecent
        }

        package let cause: Cause
        package let isKeyBound: Bool
    }

    package let user: User
    package let authentication: Authentication
    package let means: Means

    package init(_ live: LiveGrant, isKeyBound: Bool) {
        user = live.user
        authentication = live.grant.authentication
        means = .grant(live.grant, isKeyBound: isKeyBound)
    }

    package init(_ signedIn: SignedIn) {
        user = signedIn.user
        authentication = signedIn.authentication
        means = .session(id: signedIn.session.id)
    }

    package var grant: Grant? {
        switch means {
        case .grant(let grant, _): grant
        case .session: nil
        }
    }

    /// The device that the user is acting on, if it is known.
    func deviceID(in transaction: Transaction) throws -> String? {
        switch means {
        case .grant(let grant, _): grant.deviceID ?? authentication.deviceID
        case .session(let id): try authentication.deviceID ?? transaction.deviceID(sessionID: id, userID: user.id)
        }
    }

    /// A change needs a sign-in of the last five minutes, on this device.
    package func requireRecentSignIn(at now: Int64) throws {
        guard authentication.strength > .crossDevice, authentication.isRecent(at: now) else {
            throw refusal(.signInNotRecent)
        }
    }

    /// The sign-in may have been ended since the request arrived.
    func requireStillSignedIn(at now: Int64, in transaction: Transaction) throws {
        let isLive =
            switch means {
            case .grant(let grant, _): try Grants.find(id: grant.id, at: now, in: transaction) != nil
            case .session(let id): try BrowserSessions.find(id: id, at: now, in: transaction) != nil
            }
        guard isLive else { throw refusal(.signInEnded) }
    }

    private func refusal(_ cause: Refused.Cause) -> Refused {
        switch means {
        case .grant(_, let isKeyBound): Refused(cause: cause, isKeyBound: isKeyBound)
        case .session: Refused(cause: cause, isKeyBound: false)
        }
    }
}

extension Authentication {
    func isRecent(at now: Int64) -> Bool { now - time <= Lifetimes.recentSignIn }
}

extension Database {
    /// Writes on a user's behalf. It commits only if they are still signed in.
    package func commit<Value: Sendable>(
        as holder: AccountHolder, context: ActionContext, _ body: @escaping Work<Value>
    ) async throws -> Value {
        // A sign-in that could have been relayed must not use up the rate of the account's owner.
        if holder.authentication.strength > .crossDevice {
            try await context.charge(.accountChange, to: holder.user.id)
        }
        return try await write { transaction in
            try holder.requireStillSignedIn(at: context.now, in: transaction)
            return try body(transaction)
        }
    }
}
