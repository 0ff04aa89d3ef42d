extension AuditEvent {
    static let deviceRevoked = Self("device.revoked")
}

extension Transaction {
    /// Revokes a device for one user, or with nil for everyone. `audit` makes the record for each user who loses it.
    func revokeDevice(id: String, userID: String?, at now: Int64, audit: (_ userID: String?) -> AuditRecord) throws {
        guard try isLive(deviceID: id) else { return }
        let users = try revokeDevice(id: id, userID: userID, at: now)
        try deleteSessions(deviceID: id, userID: userID)
        for user in users { try insert(audit(user)) }
        if users.isEmpty, userID == nil { try insert(audit(nil)) }
    }

    /// `party` is `user` or `admin` for a device that may be lost, and `device` or `replacement` for one that is retired.
    func revokeDevice(id: String, userID: String?, by party: String, request: Request) throws {
        // Whoever could unlock a lost device could have made recovery codes on it.
        if party == "user" || party == "admin" {
            for user in try userID.map({ [$0] }) ?? userIDs(deviceID: id) {
                try voidRecoveryCodes(userID: user, madeOn: id)
            }
        }
        try revokeDevice(id: id, userID: userID, at: request.now) {
            request.audit(.deviceRevoked, user: $0, ["device_id": id, "by": party])
        }
    }

    /// Ties an attested caller's device to the user who has signed in on it.
    func claim(_ instance: AttestedInstance, for authentication: Authentication, at now: Int64) throws {
        guard try isLive(deviceID: instance.deviceID, since: authentication),
            try tie(deviceID: instance.deviceID, toUser: authentication.userID, at: now)
        else { throw Refusal.invalidGrant("the device has been revoked since the sign-in") }
        try markSeen(deviceID: instance.deviceID, at: now)
    }
}
