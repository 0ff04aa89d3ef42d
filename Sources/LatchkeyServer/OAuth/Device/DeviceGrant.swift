/// RFC 8628 section 3.4.
struct DeviceGrant: Flow {
    let services: Services

    func redeem(_ form: Form, caller: Caller, request: Request) async throws -> JSON.Object {
        let id = try form.require("device_code").bytes.sha256.base64URL
        let issuer = TokenIssuer(services)
        let (grant, user) = try await database.write { transaction in
            guard var code = try transaction.deviceCode(id: id), code.state != .redeemed,
                case let asked = try DeviceRequest(json: code.request), asked.clientID == caller.client.id
            else { throw Refusal.invalidGrant("the device_code is unknown, used, or another client's") }
            guard caller.holds(key: asked.keyThumbprint) else {
                throw Refusal.invalidGrant("the device_code is bound to a key; send a DPoP proof by that key")
            }
            guard request.now < code.expiresAt else {
                throw Refusal(400, "expired_token", "the device_code has expired")
            }
            guard code.state != .denied else { throw Refusal(400, "access_denied", "the user said no") }
            guard code.state == .approved, let authentication = code.authentication else {
                throw try keepWaiting(code, caller: caller, at: request.now, in: transaction)
            }
            try caller.spendProofs(in: transaction)
            code.state = .redeemed
            try transaction.update(code)
            return try issuer.startGrant(
                asked.permissions, for: authentication, caller: caller, request: request, in: transaction)
        }
        let permissions = try grant.permissions.narrowed(by: [:], for: caller.client, issuer: services.issuer)
        return try issuer.tokens(for: grant, user: user, permissions, caller: caller, at: request.now)
    }

    private func keepWaiting(_ code: DeviceCode, caller: Caller, at now: Int64, in transaction: Transaction) throws
        -> AfterCommit
    {
        var code = code
        // Times are whole seconds, so a punctual client can seem one second early.
        let isEarly = code.polledAt.map { now - $0 < code.pollInterval - 1 } ?? false
        if isEarly {
            code.pollInterval = min(code.pollInterval + 5, 60)
        } else {
            try caller.spendProofs(in: transaction)
        }
        code.polledAt = now
        try transaction.update(code)
        return AfterCommit(Refusal.stillWaiting(askedEarly: isEarly))
    }
}

extension Refusal {
    /// The answer to a poll, here and in CIBA, while the user has not answered.
    static func stillWaiting(askedEarly: Bool) -> Refusal {
        askedEarly
            ? Refusal(400, "slow_down", "wait five seconds longer between requests")
            : Refusal(400, "authorization_pending", "the user has not answered yet")
    }
}
