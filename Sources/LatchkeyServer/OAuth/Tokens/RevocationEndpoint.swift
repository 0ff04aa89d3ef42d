/// RFC 7009. Revoking either of a grant's tokens ends the grant.
struct RevocationEndpoint: Flow {
    let services: Services

    var routes: [Route] { [Route("POST", Endpoint.revocation, revoke)] }

    private func revoke(_ request: Request) async throws -> HTTPResponse {
        let form = try request.form()
        let caller = try await ClientAuthentication(services).caller(request, form: form)
        let text = try form.require("token")
        let access = try? OwnAccessTokens(services).parse(text, at: request.now)
        let grantID = RefreshToken(text, tagger: services.tagger)?.grantID ?? access?.grantID
        // An unknown token is no error, and for a stranger no write.
        guard grantID != nil || access != nil || !caller.proofs.isEmpty else { return HTTPResponse(status: 200) }
        try await database.write { transaction in
            try caller.spendProofs(in: transaction)
            let grant = try grantID.flatMap { try transaction.grant(id: $0, at: request.now) }
            guard grant?.clientID ?? access?.clientID ?? caller.client.id == caller.client.id else {
                throw Refusal.invalidGrant("the token was issued to another client")
            }
            if let grant {
                try transaction.end(grant, because: "revoked_by_client", request: request)
            } else if let access, grantID == nil, try transaction.spend(access.revocation) {
                try transaction.insert(request.audit(.clientTokenRevoked, client: access.clientID))
            }
        }
        return HTTPResponse(status: 200)
    }
}
