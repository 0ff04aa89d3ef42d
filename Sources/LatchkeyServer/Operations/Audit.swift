/// The name of a security event. Each feature declares its own.
struct AuditEvent: Sendable {
    let name: String

    init(_ name: String) {
        self.name = name
    }

    static let userCreated = Self("user.created")
    static let userDisabled = Self("user.disabled")
    static let userEnabled = Self("user.enabled")
    static let userDeleted = Self("user.deleted")
    static let invitationCreated = Self("invitation.created")
    static let invitationsCancelled = Self("invitation.cancelled")
    static let credentialAdded = Self("credential.added")
    static let credentialRefused = Self("credential.refused")
    static let credentialRenamed = Self("credential.renamed")
    static let credentialRemoved = Self("credential.removed")
    static let signedIn = Self("signin.succeeded")
    static let signInFailed = Self("signin.failed")
    static let signedOut = Self("signin.ended")
    static let authorized = Self("authorization.allowed")
    static let authorizationDenied = Self("authorization.denied")
    static let redirectRefused = Self("authorization.redirect_refused")
    static let clientRefused = Self("client.refused")
    static let clientTokenIssued = Self("client.token_issued")
    static let clientTokenRevoked = Self("client.token_revoked")
    static let grantStarted = Self("grant.started")
    static let grantRefreshed = Self("grant.refreshed")
    static let grantEnded = Self("grant.ended")
    static let recoveryCodesMade = Self("recovery.codes_made")
    static let recoveryCodeUsed = Self("recovery.code_used")
    static let recoveryFailed = Self("recovery.failed")
    static let userCodeRefused = Self("device_code.refused")
    static let adminRefused = Self("admin.refused")
    static let keysRotated = Self("keys.rotated")
}

extension Request {
    func audit(
        _ event: AuditEvent, user: String? = nil, client: String? = nil,
        _ details: KeyValuePairs<String, (any JSONRepresentable)?> = [:]
    ) -> AuditRecord {
        AuditRecord(
            time: now, event: event.name, userID: user, clientID: client, address: address,
            details: JSON.Object(details).merging(auditDetails))
    }
}

extension Services {
    /// Records a failure that anyone can cause, in the log and the audit trail, within the allowance for such writes.
    func recordFailure(_ record: AuditRecord) async {
        guard allowances.takeFailure(record) else { return }
        log.warning(
            record.event,
            [
                "user_id": record.userID, "client_id": record.clientID, "address": record.address,
                "details": record.details,
            ])
        do {
            try await database.write { try $0.insert(record) }
        } catch {
            log.error("cannot write an audit record", ["cause": "\(error)"])
        }
    }
}
