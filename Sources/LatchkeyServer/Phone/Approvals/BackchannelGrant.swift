/// The token endpoint's side of an approval (OpenID CIBA Core 1.0, sections 10.1 and 11).
struct BackchannelGrant: Flow {
    let services: Services

    func redeem(_ form: Form, caller: Caller, request: Request) async throws -> JSON.Object {
        let issuer = TokenIssuer(services)
        // The reply is made in the transaction, so that a fault in making it does not use the approval up.
        return try await database.write { transaction in
            var (prompt, asked) = try transaction.approval(namedIn: form, of: caller.client)
            try caller.spendProofs(in: transaction)
            guard prompt.state == .approved, let proven = prompt.authentication, let evidence = prompt.evidence else {
                throw try refusal(for: prompt, at: request.now, in: transaction)
            }
            prompt.state = .collected
            try transaction.update(prompt)
            let (grant, user) = try issuer.startGrant(
                asked.permissions, for: proven, caller: caller, request: request, in: transaction)
            let permissions = try grant.permissions.narrowed(by: [:], for: caller.client, issuer: services.issuer)
            let claims = JSON.Object([
                "iss": services.issuer, "aud": caller.client.id, "sub": user.id, "iat": request.now,
                "auth_time": proven.time, "auth_req_id": prompt.id, "text": asked.text,
                "authorization_details": asked.details, "device_id": prompt.deviceID,
            ])
            let receipt = try services.signingKeys.signReceipt(
                claims.merging(evidence), at: request.now, in: transaction)
            return try issuer.tokens(for: grant, user: user, permissions, caller: caller, at: request.now)
                .merging(JSON.Object(["approval_receipt": receipt, "authorization_details": asked.details]))
        }
    }

    private func refusal(for prompt: Prompt, at now: Int64, in transaction: Transaction) throws -> any Error {
        switch prompt.state {
        case .denied: return Refusal(400, "access_denied", "the user said no")
        case .cancelled, .deviceRevoked:
            return Refusal(400, "transaction_failed", "the request was cancelled, or its device was revoked")
                .adding(["reason": prompt.state.rawValue])
        case .approved, .collected, .wrongNumber: return Refusal.invalidGrant("the auth_req_id has been used")
        case .waiting:
            guard now < prompt.deadline else { return Refusal(400, "expired_token", "the user did not answer in time") }
            // Times are whole seconds, so a punctual client can seem one second early.
            let isEarly = prompt.polledAt.map { now - $0 < BackchannelEndpoint.pollSeconds - 1 } ?? false
            var polled = prompt
            polled.polledAt = now
            try transaction.update(polled)
            return AfterCommit(Refusal.stillWaiting(askedEarly: isEarly))
        }
    }
}
