import LatchkeyStore

/// Changes that concern a whole account: its profile, its role, disabling, resetting and deleting.
///
/// Each returns what it has suspended in other accounts, since staff are makers too.
package struct Accounts: Sendable {
    private let revocations: Revocations
    private let clientTerms: [String: ClientTerms]

    /// `clientTerms` are those of the clients that are only for some groups, by ID.
    package init(revocations: Revocations, clientTerms: [String: ClientTerms]) {
        self.revocations = revocations
        self.clientTerms = clientTerms
    }

    package func change(_ user: User, with edit: UserEdit, by agent: Agent, in transaction: Transaction) throws -> (
        user: User, suspended: [SuspendedItem]
    ) {
        let context = agent.context
        let changed = try user.edited(by: edit)
        let isDemoted = user.isStaff && changed.role != user.role && changed.role != .admin
        let isShutOut = changed.isDisabled && !user.isDisabled
        if isDemoted || isShutOut {
            try Self.refuseOwnAccount(user, by: agent)
        }
        if changed.isStaff, !user.isStaff || changed.usernameKey != user.usernameKey {
            guard try !APITokens.isTokensName(changed.usernameKey, in: transaction) else {
                throw UserError.nameOfAToken
            }
        }
        try Users.updateProfile(from: user, to: changed, context: context, in: transaction)
        // A web app with a session of its own makes no refresh at which it could be refused.
        for (clientID, terms) in clientTerms where changed.groups != user.groups && !terms.admits(changed) {
            try transaction.endAppSessions(userID: user.id, clientID: clientID)
        }
        if changed.role != user.role {
            try Roles.set(changed.role, of: user, context: context, in: transaction)
        }
        if changed.isDisabled != user.isDisabled {
            try transaction.setDisabled(changed.isDisabled, userID: user.id)
            if isShutOut {
                try Self.endAllUnderWay(of: user, as: .disabling, at: context.now, in: transaction)
            }
            try context.audit(isShutOut ? .userDisabled : .userEnabled, user: user.id, in: transaction)
        }
        guard isDemoted || isShutOut, user.isStaff, !user.isDisabled else { return (changed, []) }
        // Shutting out an admin whose account is stolen must not wait. A demotion can, so there no token's silence confirms.
        let isConfirmed = isShutOut ? agent.confirmsLastWayIn : agent.confirmsExplicitly
        if !isConfirmed { try Roles.requireAnAdmin(afterLosing: [user], in: transaction) }
        let suspended = try revocations.follow([.role(of: user.id)], by: agent, in: transaction)
        if !isConfirmed {
            try Roles.requireAnAdmin(afterLosing: suspended.formerStaff, in: transaction)
            // A back end's token may have enrolled thousands that week.
            if suspended.hasAPIToken { try revocations.waysIn.requireKept(despite: suspended, in: transaction) }
        }
        return (changed, suspended)
    }

    /// Ends every way into the account, and keeps the user.
    package func reset(_ user: User, by agent: Agent, in transaction: Transaction) throws -> [SuspendedItem] {
        try Self.refuseOwnAccount(user, by: agent)
        let suspended = try evict(from: user, by: agent, in: transaction)
        try revocations.unlistRetired(userID: user.id, at: agent.context.now, in: transaction)
        try agent.context.audit(.userReset, user: user.id, in: transaction)
        return suspended
    }

    package func delete(_ user: User, by agent: Agent, in transaction: Transaction) throws -> [SuspendedItem] {
        try Self.refuseOwnAccount(user, by: agent)
        guard agent.isOperator || agent.confirmsLastWayIn else { throw LastWayIn() }
        let suspended = try evict(from: user, by: agent, in: transaction)
        try transaction.deleteUser(id: user.id, at: agent.context.now)
        if !agent.confirmsLastWayIn { try Roles.requireAnAdmin(afterLosing: [user], in: transaction) }
        try agent.context.audit(.userDeleted, user: user.id, ["by": agent.party.rawValue], in: transaction)
        return suspended
    }

    private func evict(from user: User, by agent: Agent, in transaction: Transaction) throws -> [SuspendedItem] {
        try Self.endAllUnderWay(of: user, as: .reset, at: agent.context.now, in: transaction)
        let devices = try transaction.deviceLinks(userID: user.id).map { Access(.device, $0.deviceID, of: user.id) }
        let credentials = try transaction.credentials(userID: user.id).map(\.access)
        let sheet = try transaction.recoverySheet(userID: user.id).map { [$0.access] } ?? []
        // Their sign-ins and invitations have all just ended, so there is nothing to cut off from each.
        for target in devices + credentials + sheet {
            _ = try Removal.discard(target, by: agent, endsItself: false, in: transaction)
        }
        for consent in try transaction.consents(userID: user.id) {
            try transaction.deleteConsent(userID: user.id, clientID: consent.clientID)
        }
        return try revocations.followOutOfAccount(userID: user.id, by: agent, in: transaction)
    }

    /// Each ending is stored, so that enabling the user again revives nothing.
    private static func endAllUnderWay(of user: User, as ending: Ending, at now: Int64, in transaction: Transaction)
        throws
    {
        try transaction.endSignIns(.all, userID: user.id)
        try transaction.voidSignInsUnderWay(userID: user.id)
        try transaction.cancelInvitations(userID: user.id)
        try transaction.withdrawOperations(userID: user.id, as: .cancelled, at: now)
        try transaction.record(ending, id: user.id, userID: user.id, at: now)
    }

    /// So that a slip cannot shut the console's last user out.
    private static func refuseOwnAccount(_ user: User, by agent: Agent) throws {
        guard !agent.own.contains(.role(of: user.id)) else { throw UserError.ownAccount }
    }
}
