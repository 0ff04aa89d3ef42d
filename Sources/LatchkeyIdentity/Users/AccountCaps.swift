import LatchkeyStore
import LatchkeySupport

/// What one user can pile up. With these caps, and those on credentials and on additions, anything that is done to a
/// whole account fits into one short transaction.
///
/// Nothing is refused at a cap, since that would let a thief lock the owner out. What was used least recently ends.
package enum AccountCaps {
    /// For grants, and again for browser sign-ins.
    static let maximumSignIns: Int64 = 1000
    /// For devices that hold none of the user's keys. The cap on credentials bounds the others.
    static let maximumDevices: Int64 = 100

    private static let signInsPerCheck = 16
    private static let batch: Int64 = 500

    /// For each new sign-in. Only some look, at random: on PostgreSQL, counting in every one would make the sign-ins of
    /// different users conflict.
    static func checkNowAndThen(userID: String, context: ActionContext, in transaction: Transaction) throws {
        guard Int.random(in: 0..<signInsPerCheck) == 0 else { return }
        try endSomeSurplus(userID: userID, context: context, in: transaction)
    }

    /// Before a change to a whole account, which would hold everybody up if the account grew before there were caps.
    /// Any other is left alone, since the change may yet be refused.
    package static func enforceIfFarOver(userID: String, context: ActionContext, database: any Database) async throws {
        let isFarOver = try await database.read {
            try $0.hasMore(thanSignIns: 2 * maximumSignIns, orDevices: 2 * maximumDevices, userID: userID)
        }
        if isFarOver { try await enforce(userID: userID, context: context, database: database) }
    }

    /// Brings one account down to the caps, in as many writes as that takes.
    private static func enforce(userID: String, context: ActionContext, database: any Database) async throws {
        guard try await database.read({ try isOver(userID: userID, in: $0) }) else { return }
        try await database.writeInBatches { try endSomeSurplus(userID: userID, context: context, in: $0) }
    }

    /// The same for every account, which also finds those that grew before there were caps.
    package static func enforceForEveryone(context: ActionContext, database: any Database) async throws {
        var lastID: String? = ""
        while let after = lastID, !Task.isCancelled {
            let page = try await database.read {
                try $0.users(withMoreThanSignIns: maximumSignIns, orDevices: maximumDevices, after: after, limit: batch)
            }
            for userID in page.ids {
                try await enforce(userID: userID, context: context, database: database)
            }
            lastID = page.last
        }
    }

    /// Returns whether anything has ended.
    @discardableResult
    static func endSomeSurplus(userID: String, context: ActionContext, in transaction: Transaction) throws -> Bool {
        guard try isOver(userID: userID, in: transaction) else { return false }
        let now = context.now
        let grants = try transaction.endSurplusGrants(userID: userID, keeping: maximumSignIns, batch: batch, at: now)
        let sessions = try transaction.endSurplusSessions(
            userID: userID, keeping: maximumSignIns, batch: batch, at: now)
        let deviceIDs = try transaction.surplusDeviceIDs(userID: userID, keeping: maximumDevices, batch: 20)
        // As if it had retired: it stays listed and can be revoked, and is the user's again with its next sign-in.
        for deviceID in deviceIDs {
            try transaction.endSignIns(.onDevice(deviceID), userID: userID)
            try transaction.unlink(deviceID: deviceID, userID: userID, isRetired: true, at: now)
        }
        guard grants + sessions + deviceIDs.count > 0 else { return false }
        context.limits.reach(.accountCaps)
        try context.audit(
            .userCapped, user: userID, ["grants": grants, "sessions": sessions, "devices": deviceIDs.count],
            in: transaction)
        return true
    }

    private static func isOver(userID: String, in transaction: Transaction) throws -> Bool {
        try transaction.hasMore(thanSignIns: maximumSignIns, orDevices: maximumDevices, userID: userID)
    }
}
