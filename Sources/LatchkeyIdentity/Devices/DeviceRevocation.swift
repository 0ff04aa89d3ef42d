import LatchkeyCoding
import LatchkeyStore

/// The one way in which a device ends, whoever asks.
package enum DeviceRevocation {
    package enum Cause: Sendable {
        /// Its user, from wherever they are signed in.
        case user(confirmsLastCredential: Bool)
        case admin
        /// The device itself.
        case device(confirmsLastCredential: Bool)
        /// A new device has taken its place.
        case replacement
        /// Google lists a certificate that it was attested under.
        case statusList

        /// The audit trail shows it as `by`.
        var name: String {
            switch self {
            case .user: "user"
            case .admin: "admin"
            case .device: "device"
            case .replacement: "replacement"
            case .statusList: "status_list"
            }
        }

        /// Whether a person has picked the device out, and so may have lost it.
        ///
        /// A listed certificate says nothing of who holds the device. It can also stand for thousands of devices, whose
        /// owners have just lost their keys and need their recovery codes.
        var mayBeLost: Bool {
            switch self {
            case .user, .admin: true
            case .device, .replacement, .statusList: false
            }
        }
    }

    /// Revokes a device for one user, or with nil for everyone. When its last user loses it, it ends for good.
    package static func revoke(
        deviceID: String, for userID: String?, by cause: Cause, context: ActionContext, in transaction: Transaction
    ) throws {
        let isAffected = { (user: String) -> Bool in
            if let userID { userID.isSameBytes(as: user) } else { true }
        }
        let wasLive = try transaction.isLive(deviceID: deviceID)
        let linkedUsers = try transaction.userIDs(deviceID: deviceID)
        let losers = linkedUsers.filter(isAffected)
        let guarded = try usersToKeepAWayIn(among: losers, on: deviceID, cause: cause, in: transaction)

        // Codes can outlive the device, so they go even if it has ended already: a thief can make it retire itself.
        var codeHolders: [String] = []
        if cause.mayBeLost {
            codeHolders = try transaction.recoveryCodeHolders(madeOn: deviceID).filter(isAffected)
            let isKnown =
                try userID == nil ? transaction.device(id: deviceID) != nil : !(losers + codeHolders).isEmpty
            guard isKnown else { throw DeviceError.notFound }
            for holder in codeHolders { try voidRecoveryCodes(of: holder, madeOn: deviceID, in: transaction) }
        }

        let endsForGood = wasLive && losers.count == linkedUsers.count && (userID == nil || !losers.isEmpty)
        if endsForGood {
            try endForEveryone(deviceID, users: losers, at: context.now, in: transaction)
        } else if wasLive, let userID {
            try end(deviceID, for: userID, isLinked: !losers.isEmpty, at: context.now, in: transaction)
        }

        let details: AuditDetails = ["device_id": deviceID, "by": cause.name]
        let users = losers + codeHolders.filter { !losers.contains($0) }
        for user in users { try context.audit(.deviceRevoked, user: user, details, in: transaction) }
        if endsForGood, users.isEmpty { try context.audit(.deviceRevoked, details, in: transaction) }

        for user in guarded { try Credentials.requireWayIn(for: user, unlessConfirmed: false, in: transaction) }
    }

    /// Those who must not lose their last credential by this, since they have not confirmed that.
    private static func usersToKeepAWayIn(
        among losers: [String], on deviceID: String, cause: Cause, in transaction: Transaction
    ) throws -> [String] {
        switch cause {
        case .user(confirmsLastCredential: false):
            losers
        case .device(confirmsLastCredential: false):
            try Phones.keyHolders(on: deviceID, in: transaction).filter(losers.contains)
        case .user, .device, .admin, .replacement, .statusList:
            []
        }
    }

    /// Whoever could unlock the device could have made the codes, and have bought invitations with them.
    private static func voidRecoveryCodes(of userID: String, madeOn deviceID: String, in transaction: Transaction)
        throws
    {
        guard try transaction.deleteRecoveryCodes(userID: userID, madeOn: deviceID) else { return }
        try transaction.cancelInvitations(userID: userID, reason: .recoveryCode)
    }

    private static func endForEveryone(_ deviceID: String, users: [String], at now: Int64, in transaction: Transaction)
        throws
    {
        try endAccess(on: deviceID, of: nil, at: now, in: transaction)
        try transaction.markRevoked(deviceID: deviceID, at: now)
        for user in users { try withdrawRequests(to: user, on: deviceID, in: transaction) }
        try transaction.withdrawOperations(deviceID: deviceID, userID: nil)
        try transaction.deletePushAddress(deviceID: deviceID)
        // Its browser may be signed in as someone who never used the app, and nobody could reach that later.
        try transaction.deleteSessions(deviceID: deviceID, userID: nil)
    }

    private static func end(
        _ deviceID: String, for userID: String, isLinked: Bool, at now: Int64, in transaction: Transaction
    ) throws {
        if isLinked {
            try endAccess(on: deviceID, of: userID, at: now, in: transaction)
            try withdrawRequests(to: userID, on: deviceID, in: transaction)
        }
        try transaction.deleteSessions(deviceID: deviceID, userID: userID)
    }

    /// With the credentials go the sign-ins that they began, on whichever device those are.
    private static func endAccess(on deviceID: String, of userID: String?, at now: Int64, in transaction: Transaction)
        throws
    {
        try transaction.deleteGrants(deviceID: deviceID, userID: userID)
        try transaction.deleteCredentials(deviceID: deviceID, userID: userID)
        try transaction.unlink(deviceID: deviceID, userID: userID, at: now)
    }

    /// Ends the pushes, sign-ins and approvals that were for this device. What another phone can answer goes on waiting.
    private static func withdrawRequests(to userID: String, on deviceID: String, in transaction: Transaction) throws {
        try transaction.deletePushes(deviceID: deviceID, userID: userID)
        if try transaction.phones(userID: userID).isEmpty {
            try transaction.withdrawOperations(userID: userID)
        } else {
            try transaction.withdrawOperations(deviceID: deviceID, userID: userID)
        }
    }
}
