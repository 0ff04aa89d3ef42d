import LatchkeyStore

package enum AuthorityError: Error {
    /// The token is also for an API, which could send it here.
    case tokenIsForAnAPI
    /// The client must be attested, and a token that is bound to no key does not show that its sender is.
    case tokenNeedsKey
    /// It allows adding a credential, and no removal.
    case canOnlyAdd
    case voucherForStaff
    case voucherForEnrolledUser
    /// It was signed before the account was reset or disabled.
    case voucherOvertaken
    /// An approval asks for more than the phone shows, and the user has not allowed that before.
    case approvalNeedsConsent
}

/// Which accounts an outside login may add a credential to.
package enum IssuerReach: Sendable {
    /// Those that have never had one, and have not been reset.
    case neverEnrolled
    case all
}

/// Rule 4: an authority does the one thing that it was given for.
///
/// A weaker proof never buys what needs a stronger one, also not in two steps. Nor does it spend the owner's allowances:
/// a fresh proof is charged to its credential, and all else to the sign-in or link that asks.
package enum Authorities {
    /// A token for an API opens no account route, unless it is bound to a key that the API does not have.
    package static func requireOpensAccount(isForAnAPI: Bool, isKeyBound: Bool) throws {
        guard !isForAnAPI || isKeyBound else { throw AuthorityError.tokenIsForAnAPI }
    }

    /// A change needs a sign-in of the last five minutes, as strong as the account has.
    package static func requireMayChangeAccount(_ holder: AccountHolder, at now: Int64, in transaction: Transaction)
        throws
    {
        try requireMayWithdraw(holder)
        guard holder.authentication.isRecent(at: now) else { throw holder.refusal(.signInNotRecent) }
        guard !holder.authentication.methods.contains(.multipleFactors) else { return }
        // Whoever found a key without a PIN could otherwise add one that has a PIN of their own.
        let credentials = try transaction.credentials(userID: holder.user.id).filter { $0.suspension == nil }
        guard !holder.user.isStaff, credentials.allSatisfy({ $0.hasVerifiedUser == false }) else {
            throw holder.refusal(.userNotVerified)
        }
    }

    /// For a withdrawal that can lock nobody out. The sign-in may be old.
    package static func requireMayWithdraw(_ holder: AccountHolder) throws {
        try requireNotRelayable(holder)
        guard !holder.lacksRequiredKey else { throw AuthorityError.tokenNeedsKey }
    }

    /// Refuses a sign-in that crossed devices, since a phisher could have relayed it.
    package static func requireNotRelayable(_ holder: AccountHolder) throws {
        guard holder.authentication.strength > .crossDevice else { throw holder.refusal(.signInNotRecent) }
    }

    /// A trusted issuer has checked no more than a password. That never opens the console, and it adds to an account
    /// that has or has had a credential, or that the operator has reset, only where a setting says so.
    static func requireMayVouch(
        for user: User, reach: IssuerReach, issuedAt: Int64, in transaction: Transaction
    ) throws {
        guard !user.isStaff else { throw AuthorityError.voucherForStaff }
        let resetAt = try transaction.endedAt(.reset, id: user.id)
        let disabledAt = try transaction.endedAt(.disabling, id: user.id)
        if reach == .neverEnrolled {
            guard resetAt == nil, try transaction.credentials(userID: user.id).isEmpty,
                try !transaction.hasLostCredential(userID: user.id)
            else { throw AuthorityError.voucherForEnrolledUser }
        }
        guard [resetAt, disabledAt].compactMap({ $0 }).allSatisfy({ $0 <= issuedAt }) else {
            throw AuthorityError.voucherOvertaken
        }
    }

    /// An approval yields a receipt. The phone shows only the text, so anything beyond `openid` needs an earlier consent.
    static func requireMayBeApproved(_ request: ApprovalRequest, by userID: String, in transaction: Transaction) throws
    {
        var beyond = request.permissions
        beyond.remove(.openID)
        guard !beyond.scopes.isEmpty || !beyond.resources.isEmpty else { return }
        guard try Consents.covers(beyond, userID: userID, clientID: request.clientID, in: transaction) else {
            throw AuthorityError.approvalNeedsConsent
        }
    }

    /// What a sign-in without a browser may get. An iOS app writes the RP ID as its origin, and so can any script on
    /// that site, so there it takes an attestation to manage the account.
    package static func permissions(_ asked: Permissions, for signIn: VerifiedSignIn, by sender: some Sender)
        -> Permissions
    {
        var allowed = asked
        if signIn.isFromSharedOrigin, sender.instance == nil {
            allowed.remove(.account)
        }
        return allowed
    }
}
