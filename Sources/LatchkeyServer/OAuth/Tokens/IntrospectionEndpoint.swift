/// RFC 7662. A confidential client learns of its own tokens and of those meant for its resources.
struct IntrospectionEndpoint: Flow {
    let services: Services

    var routes: [Route] { [Route("POST", Endpoint.introspection, introspect)] }

    private func introspect(_ request: Request) async throws -> HTTPResponse {
        let form = try request.form()
        let caller = try await ClientAuthentication(services).caller(request, form: form)
        guard caller.client.isConfidential else {
            throw ClientAuthentication.refusal("only a confidential client may introspect")
        }
        let text = try form.require("token")
        try await spendProofsAlone(of: caller, at: request.now)
        let facts: JSON.Object?
        if let token = RefreshToken(text, tagger: services.tagger) {
            facts = try await describe(token, to: caller.client, at: request.now)
        } else if let token = try? OwnAccessTokens(services).parse(text, at: request.now) {
            facts = try await describe(token, to: caller.client, at: request.now)
        } else {
            facts = nil
        }
        return .json(JSON.Object(["active": facts != nil]).merging(facts ?? JSON.Object()))
    }

    private func describe(_ token: VerifiedAccessToken, to client: Client, at now: Int64) async throws -> JSON.Object? {
        // Every API of the operator's may be handed a token for the default audience, which is the issuer.
        let isForClient = token.audiences.contains {
            client.resources.contains($0) || ($0 == services.issuer && client.isFirstParty)
        }
        guard client.mayIntrospectAll || token.clientID == client.id || isForClient,
            settings.client(id: token.clientID) != nil
        else { return nil }
        let isLive = try await database.read { transaction in
            try token.grantID == nil
                ? !transaction.isSpent(token.revocation) : transaction.liveGrant(id: token.grantID, at: now) != nil
        }
        return isLive
            ? token.claims.merging(JSON.Object(["token_type": token.keyThumbprint == nil ? "Bearer" : "DPoP"])) : nil
    }

    private func describe(_ token: RefreshToken, to client: Client, at now: Int64) async throws -> JSON.Object? {
        guard let (grant, user) = try await database.read({ try $0.liveGrant(id: token.grantID, at: now) }),
            grant.clientID == client.id, grant.honours(serial: token.serial)
        else { return nil }
        return JSON.Object([
            "iss": services.issuer, "sub": user.id, "client_id": grant.clientID,
            "scope": grant.scopes.joined(separator: " "),
            "exp": grant.expiresAt,
        ])
    }
}
