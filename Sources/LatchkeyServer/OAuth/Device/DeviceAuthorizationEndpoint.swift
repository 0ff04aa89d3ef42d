/// What a device asked for. It is stored, because the user's short code must lead to it.
struct DeviceRequest: Sendable {
    let clientID: String
    let permissions: Permissions

    var json: JSON.Object { JSON.Object(["client_id": clientID]).merging(permissions.json) }
}

extension DeviceRequest {
    init(json: JSON.Object) throws {
        try self.init(clientID: json.require("client_id", .string), permissions: Permissions(json: json))
    }
}

/// RFC 8628 section 3.1.
struct DeviceAuthorizationEndpoint: Flow {
    private static let lifetime: Int64 = 600
    private static let pollSeconds: Int64 = 5

    let services: Services

    var routes: [Route] { [Route("POST", Endpoint.deviceAuthorization, begin)] }

    private func begin(_ request: Request) async throws -> HTTPResponse {
        let form = try request.form()
        let caller = try await ClientAuthentication(services).caller(request, form: form)
        try caller.require(.deviceCode)
        let permissions = try Permissions(requestedIn: form, by: caller.client, settings: settings)
            .refusingAccountScope()
        let asked = DeviceRequest(clientID: caller.client.id, permissions: permissions)
        let limit = AttemptLimit("device codes", request.network, maximum: 60, window: Self.lifetime)
        let deviceCode = Random.token()
        // The address's own limit comes first, so that one party cannot use up everyone's allowance.
        if settings.limitsRates, let wait = try await database.read({ try $0.wait(for: limit, at: request.now) }) {
            throw Refusal.rateLimited(retryAfter: wait)
        }
        guard services.allowances.deviceCodes.take(at: request.now) else { throw Refusal.rateLimited(retryAfter: 5) }
        let userCode = try await database.write { transaction in
            try caller.spendProofs(in: transaction)
            try transaction.countAttempt(against: limit, at: request.now)
            for _ in 0..<5 {
                let userCode = TypedCode.userCode.generate()
                let record = DeviceCode(
                    id: deviceCode.bytes.sha256.base64URL,
                    userCodeHash: TypedCode.userCode.hash(userCode, tagger: services.tagger),
                    request: asked.json, pollInterval: Self.pollSeconds, expiresAt: request.now + Self.lifetime)
                if try transaction.insert(record) { return userCode }
            }
            throw Refusal.unavailable("no user code was free; try again")
        }
        let page = services.issuer + DeviceVerification.path
        return .json(
            JSON.Object([
                "device_code": deviceCode, "user_code": userCode, "verification_uri": page,
                "verification_uri_complete": page + "?user_code=" + userCode, "expires_in": Self.lifetime,
                "interval": Self.pollSeconds,
            ]))
    }
}
