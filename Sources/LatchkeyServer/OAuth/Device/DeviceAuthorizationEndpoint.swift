/// What a device asked for. It is stored, because the user's short code must lead to it.
struct DeviceRequest: Sendable {
    let clientID: String
    let permissions: Permissions
    /// The DPoP key that must collect the tokens.
    let keyThumbprint: String?
    let maximumAge: Int64?
    let startedAt: Int64

    var json: JSON.Object {
        JSON.Object(["client_id": clientID, "dpop_jkt": keyThumbprint, "max_age": maximumAge, "started": startedAt])
            .merging(permissions.json)
    }

    /// A sign-in made since the request always does, or `max_age=0` could never be met.
    func isRecentEnough(_ authentication: Authentication, at now: Int64) -> Bool {
        authentication.time >= startedAt || maximumAge.map { now - authentication.time < $0 } ?? true
    }
}

extension DeviceRequest {
    init(json: JSON.Object) throws {
        try self.init(
            clientID: json.require("client_id", .string), permissions: Permissions(json: json),
            keyThumbprint: json.optional("dpop_jkt", .string), maximumAge: json.optional("max_age", .integer),
            startedAt: json.require("started", .integer))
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
        guard form.strengths.isEmpty || form.strengths.contains(.crossDevice) else {
            throw AuthorizationRequest.unmetStrength
        }
        let proofKey = try DPoPNonces(services).proofWithoutNonce(in: request)?.keyThumbprint
        let asked = try DeviceRequest(
            clientID: caller.client.id, permissions: permissions,
            keyThumbprint: AuthorizationRequest.boundKey(form, proofKey: proofKey), maximumAge: form.maximumAge(),
            startedAt: request.now)
        let limit = request.limitedNetwork.map { AttemptLimit("device codes", $0, maximum: 60, window: Self.lifetime) }
        let deviceCode = Random.token()
        // The address's own limit comes first, so that one party cannot use up everyone's allowance.
        if let limit { try await database.read { try $0.requireRoom(under: limit, at: request.now) } }
        guard services.allowances.deviceCodes.take(at: request.now) else { throw Refusal.rateLimited(retryAfter: 5) }
        let userCode = try await database.write { transaction in
            try caller.spendProofs(in: transaction)
            if let limit { try transaction.countAttempt(against: limit, at: request.now) }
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
