/// A confidential client acting for itself. It gets only API scopes, since the others speak of a user.
struct ClientCredentialsGrant: Flow {
    let services: Services

    func redeem(_ form: Form, caller: Caller, request: Request) async throws -> JSON.Object {
        let client = caller.client
        let scopes = try Permissions.scopes(in: form)
        if let refused = scopes.first(where: { !client.scopes.contains($0) }) {
            throw Refusal(400, "invalid_scope", "this client may not have the scope \(refused) for itself")
        }
        let permissions = Permissions(
            scopes: scopes, resources: try Permissions.resources(in: form, among: client.resources))
        try await database.write { transaction in
            try caller.spendProofs(in: transaction)
            try transaction.insert(request.audit(.clientTokenIssued, client: client.id, ["scope": scopes]))
        }
        return try TokenIssuer(services).accessToken(
            subject: client.id, permissions, adding: JSON.Object(), caller: caller, at: request.now)
    }
}
