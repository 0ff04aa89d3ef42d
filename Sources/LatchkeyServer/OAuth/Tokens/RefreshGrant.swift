struct RefreshGrant: Flow {
    private static let unknown = Refusal.invalidGrant("the refresh token is unknown, expired or revoked")

    let services: Services

    func redeem(_ form: Form, caller: Caller, request: Request) async throws -> JSON.Object {
        guard let token = RefreshToken(try form.require("refresh_token"), tagger: services.tagger) else {
            throw Self.unknown
        }
        let issuer = TokenIssuer(services)
        let (grant, user, permissions) = try await database.write { transaction in
            try caller.spendProofs(in: transaction)
            guard var grant = try transaction.grant(id: token.grantID, at: request.now),
                grant.clientID == caller.client.id,
                let user = try transaction.user(stillProvenBy: grant.authentication)
            else { throw Self.unknown }
            let holdsKey = caller.holds(key: grant.keyThumbprint)
            // An earlier token without the key means that one of two holders has bound the grant to itself.
            guard grant.honours(serial: token.serial), holdsKey || token.serial == grant.refreshSerial else {
                try transaction.end(grant, because: "refresh_token_reused", request: request)
                throw AfterCommit(
                    Refusal.invalidGrant("the refresh token had been replaced, so the grant has been ended"))
            }
            guard holdsKey else {
                throw Refusal.invalidGrant("the refresh token is bound to a key; send a DPoP proof by that key")
            }
            guard caller.isInstance(grant.instanceID),
                grant.instanceKey == nil || grant.instanceKey == caller.instance?.keyThumbprint
            else { throw Refusal.invalidGrant("the refresh token needs an attestation of the key that earned it") }
            try request.count(.refresh, of: grant.id)
            try grant.bind(to: caller.instance, at: request.now, in: transaction)
            let permissions = try grant.permissions.narrowed(by: form, for: caller.client, issuer: services.issuer)
            grant.advance(
                from: token.serial, bindingTo: caller.client.isConfidential ? nil : caller.keyThumbprint,
                at: request.now)
            grant.lastUsedAt = request.now
            grant.expiresAt = issuer.expiry(of: grant.scopes, at: request.now)
            try transaction.recordRefresh(of: grant)
            try transaction.insert(
                request.audit(.grantRefreshed, user: user.id, client: grant.clientID, ["grant_id": grant.id]))
            return (grant, user, permissions)
        }
        return try issuer.tokens(for: grant, user: user, permissions, caller: caller, at: request.now)
    }
}
