/// Reads the access tokens that this server issued, when they come back to it.
struct OwnAccessTokens: Flow {
    /// A request by a user's live grant.
    struct Bearer: Sendable {
        let token: VerifiedAccessToken
        let grant: Grant
        let user: User
        let client: Client

        var usesDPoP: Bool { token.keyThumbprint != nil }
    }

    let services: Services

    /// Checks signature and time. Whether it has been revoked is the database's to say.
    func parse(_ text: String, at now: Int64) throws -> VerifiedAccessToken {
        let jwt = try UnverifiedJWT(text)
        return try VerifiedAccessToken(
            jwt, claims: jwt.claims(signedByOneOf: services.signingKeys.published(at: now)), issuer: services.issuer,
            at: now)
    }

    /// Checks a request to one of this server's own resources, and spends its DPoP proof.
    func bearer(_ presented: PresentedToken, of request: Request, scope: Scope) async throws -> Bearer {
        let refuse = { @Sendable (code: AccessTokenError.Code, reason: String) in
            AccessTokenError(code, reason, usesDPoP: presented.usesDPoP)
        }
        let token: VerifiedAccessToken
        do {
            token = try parse(presented.value, at: request.now)
            try token.requireAudience(services.issuer)
        } catch let error as MalformedInput {
            throw refuse(.invalidToken, error.reason)
        }
        let proof = try presented.proof(
            for: token, headers: request.headers, method: request.method, url: services.issuer + request.path,
            at: request.now)
        if let proof, !DPoPNonces(services).isFresh(proof, at: request.now) {
            throw refuse(AccessTokenError.Code(rawValue: DPoPNonces.demand.code), DPoPNonces.demand.description)
        }
        guard let client = settings.client(id: token.clientID), proof != nil || !client.requiresDPoP else {
            throw refuse(.invalidToken, "the token's client has been removed, or must now use DPoP")
        }
        guard token.hasScope(scope), client.mayHave(scope: scope.rawValue) else {
            throw AccessTokenError(
                .insufficientScope, "the token lacks the scope \(scope.rawValue)", usesDPoP: presented.usesDPoP,
                needs: [("scope", scope.rawValue)])
        }
        let check = { @Sendable (transaction: Transaction) in
            guard let (grant, user) = try transaction.liveGrant(id: token.grantID, at: request.now) else {
                throw refuse(.invalidToken, "the token has been revoked")
            }
            guard grant.instanceID != nil || !client.requiresAttestation else {
                throw refuse(.invalidToken, "the token's client must now be attested")
            }
            if let proof {
                try Proof(proof, ifReplayed: refuse(.invalidProof, "the proof has been used before")).spend(
                    in: transaction)
            }
            return Bearer(token: token, grant: grant, user: user, client: client)
        }
        return try await proof == nil ? database.read(check) : database.write(check)
    }
}

extension VerifiedAccessToken {
    /// Nil for a client's own token.
    var grantID: String? { claims["grant_id"]?.string }

    /// A client's own token has no grant to end, so its revocation is remembered by itself.
    var revocation: SingleUse { SingleUse("revoked token", claims["jti"]?.string ?? "", expiresAt: expiresAt) }
}

extension Transaction {
    func liveGrant(id: String?, at now: Int64) throws -> (Grant, User)? {
        guard let id, let grant = try grant(id: id, at: now), let user = try user(stillProvenBy: grant.authentication)
        else { return nil }
        return (grant, user)
    }
}
