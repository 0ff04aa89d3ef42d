// What the account API and the admin API both show and do.

extension Credential {
    static let notFound = Refusal.notFound("the user has no such credential")
    static let taken = Refusal(409, "credential_exists", "this credential is registered already")

    static func checkedName(_ text: String) throws -> String {
        try Label.checked(text, as: "the name", limit: 64)
    }

    var summary: JSON.Object {
        JSON.Object([
            "id": id, "kind": kind.rawValue, "name": name, "created_at": createdAt, "last_used_at": lastUsedAt,
            "synced": isSynced, "model": details["model"], "device_id": deviceID,
        ])
    }
}

extension Grant {
    func summary(_ settings: Settings) -> JSON.Object {
        JSON.Object([
            "id": id, "client_id": clientID, "client_name": settings.client(id: clientID)?.name ?? clientID,
            "scope": scopes.joined(separator: " "), "created_at": createdAt, "last_used_at": lastUsedAt,
            "device_id": deviceID,
        ])
    }
}

extension Transaction {
    func removeCredential(id: String, userID: String, by party: String, request: Request) throws {
        guard try deleteCredential(id: id, userID: userID) else { throw Credential.notFound }
        try insert(request.audit(.credentialRemoved, user: userID, ["credential_id": id, "by": party]))
    }

    /// Call it after a removal, which it undoes by throwing. `confirm` is the request's parameter of that name.
    func requireWayIn(for userID: String, unless confirm: String?) throws {
        guard confirm != "last", try credentials(userID: userID).isEmpty else { return }
        throw Refusal(
            409, "last_credential", "that would remove the account's last credential; send confirm=last to do so")
    }

    /// Forgets the user's consent too, so that the client cannot come back silently.
    func endGrant(id: String, userID: String, because reason: String, request: Request) throws {
        guard let grant = try grant(id: id, at: request.now), grant.userID == userID else {
            throw Refusal.notFound("the user has no such grant")
        }
        try end(grant, because: reason, request: request)
        try deleteConsent(userID: userID, clientID: grant.clientID)
    }
}
