extension AuditEvent {
    static let deviceRevoked = Self("device.revoked")
}

/// Why a device is revoked. The audit trail shows it as `by`.
enum RevocationReason: String {
    case user, admin, device, replacement
    case statusList = "status_list"

    /// Whoever could unlock a lost device could have made recovery codes on it.
    ///
    /// A listed certificate says nothing of who holds the device, and codes never rested on attestation. It can also
    /// stand for thousands of devices, whose owners have just lost their keys and need those codes.
    var voidsRecoveryCodes: Bool {
        switch self {
        case .user, .admin: true
        case .device, .replacement, .statusList: false
        }
    }
}

extension Transaction {
    /// Revokes a device for one user, or with nil for everyone. Without a `request`, the server acts by itself.
    func revoke(deviceID id: String, for userID: String?, by reason: RevocationReason, at now: Int64, request: Request?)
        throws
    {
        // Codes can outlive the device, so they go even if it has ended already: a thief can make it retire itself.
        let holders =
            try reason.voidsRecoveryCodes
            ? recoveryCodeHolders(madeOn: id).filter { $0.isSameBytes(as: userID ?? $0) } : []
        for user in holders { try voidRecoveryCodes(userID: user, madeOn: id) }
        let wasLive = try isLive(deviceID: id)
        var users: [String] = []
        if wasLive {
            users = try revokeDevice(id: id, userID: userID, at: now)
            // Its browser may be signed in as someone who never used the app, and nobody could reach that later.
            try deleteSessions(deviceID: id, userID: isLive(deviceID: id) ? userID : nil)
        }
        users += holders.filter { !users.contains($0) }
        let details = JSON.Object(["device_id": id, "by": reason.rawValue])
        func record(for user: String?) throws {
            try insert(
                AuditRecord(
                    time: now, event: AuditEvent.deviceRevoked.name, userID: user, clientID: nil,
                    address: request?.address, details: details.merging(request?.auditDetails ?? JSON.Object())))
        }
        for user in users { try record(for: user) }
        if wasLive, users.isEmpty, userID == nil { try record(for: nil) }
    }

    /// Ties an attested caller's device to the user who has signed in on it.
    func claim(_ instance: AttestedInstance, for authentication: Authentication, at now: Int64) throws {
        guard try isLive(deviceID: instance.deviceID, since: authentication),
            try tie(deviceID: instance.deviceID, toUser: authentication.userID, at: now)
        else { throw Refusal.invalidGrant("the device has been revoked since the sign-in") }
        try markSeen(deviceID: instance.deviceID, at: now)
    }
}
