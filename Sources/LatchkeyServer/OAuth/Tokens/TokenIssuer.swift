/// The one place where a sign-in becomes a grant, and a grant becomes tokens.
struct TokenIssuer: Flow {
    let services: Services

    /// Call this in the transaction that spends whatever bought the grant.
    func startGrant(
        id: String = UniqueID.make().base64URL, _ permissions: Permissions, for authentication: Authentication,
        caller: Caller,
        request: Request, in transaction: Transaction
    ) throws -> (grant: Grant, user: User) {
        guard let user = try transaction.user(stillProvenBy: authentication) else {
            throw Refusal.invalidGrant("the user or the credential has been disabled or removed")
        }
        try request.count(.signIn, of: user.id)
        var grant = Grant(
            id: id, clientID: caller.client.id, scopes: permissions.scopes, resources: permissions.resources,
            authentication: authentication, createdAt: request.now,
            expiresAt: expiry(of: permissions.scopes, at: request.now))
        // RFC 9449 section 5: a confidential client's refresh token is already bound, by its credentials.
        grant.keyThumbprint = caller.client.isConfidential ? nil : caller.keyThumbprint
        try grant.bind(to: caller.instance, at: request.now, in: transaction)
        try transaction.insert(grant)
        try transaction.insert(
            request.audit(
                .grantStarted, user: user.id, client: grant.clientID,
                ["grant_id": id, "scope": grant.scopes, "device_id": grant.deviceID]))
        return (grant, user)
    }

    /// When a grant that is used now ends, unless it is used again.
    func expiry(of scopes: [String], at now: Int64) -> Int64 {
        now
            + max(
                settings.lifetimes.accessToken, scopes.contains("offline_access") ? settings.lifetimes.refreshToken : 0)
    }

    /// The token endpoint's reply. `permissions` are the grant's, or a part of them.
    func tokens(
        for grant: Grant, user: User, _ permissions: Permissions, nonce: String? = nil, caller: Caller, at now: Int64
    ) throws -> JSON.Object {
        let signIn = JSON.Object([
            "auth_time": grant.authentication.time, "acr": grant.authentication.strength.rawValue,
            "amr": grant.authentication.methods,
            "external_id": caller.client.receivesExternalID ? user.externalID : nil,
        ])
        var reply = try accessToken(
            subject: user.id, permissions, adding: signIn.merging(JSON.Object(["grant_id": grant.id])), caller: caller,
            at: now)
        if grant.scopes.contains("offline_access") {
            reply["refresh_token"] =
                RefreshToken(grantID: grant.id, serial: grant.refreshSerial).text(services.tagger).json
        }
        if permissions.scopes.contains("openid") {
            let claims = JSON.Object([
                "iss": services.issuer, "sub": user.id, "aud": caller.client.id, "iat": now,
                "exp": now + settings.lifetimes.accessToken, "nonce": nonce,
                "at_hash": reply["access_token"]?.string?.bytes.sha256.prefix(16).base64URL,
            ]).merging(signIn).merging(permissions.scopes.contains("profile") ? user.profileClaims : JSON.Object())
            reply["id_token"] = try services.signingKeys.sign(
                claims, type: "JWT", algorithm: caller.client.idTokenAlgorithm, at: now
            ).json
        }
        return reply
    }

    /// The members of a reply that speak of the access token (RFC 9068).
    func accessToken(
        subject: String, _ permissions: Permissions, adding more: JSON.Object, caller: Caller, at now: Int64
    ) throws -> JSON.Object {
        let scope = permissions.scopes.joined(separator: " ")
        let audience =
            permissions.resources.count > 1
            ? permissions.resources.json : (permissions.resources.first ?? services.issuer).json
        let claims = JSON.Object([
            "iss": services.issuer, "sub": subject, "aud": audience, "client_id": caller.client.id, "iat": now,
            "exp": now + settings.lifetimes.accessToken, "jti": Random.token(byteCount: 16), "scope": scope,
            "cnf": caller.keyThumbprint.map { JSON.Object(["jkt": $0]) },
            "device_id": caller.instance?.deviceID, "attestation": caller.instance?.level.rawValue,
        ]).merging(more)
        return JSON.Object([
            "access_token": try services.signingKeys.sign(claims, type: VerifiedAccessToken.type, at: now),
            "token_type": caller.keyThumbprint == nil ? "Bearer" : "DPoP", "expires_in": settings.lifetimes.accessToken,
            "scope": scope,
        ])
    }
}

extension User {
    var profileClaims: JSON.Object { JSON.Object(["name": displayName ?? username, "preferred_username": username]) }
}

extension Grant {
    var permissions: Permissions { Permissions(scopes: scopes, resources: resources) }

    /// From here on only this instance can use the grant, and revoking its device ends it.
    mutating func bind(to instance: AttestedInstance?, at now: Int64, in transaction: Transaction) throws {
        guard let instance else { return }
        try transaction.claim(instance, for: authentication, at: now)
        (deviceID, instanceID, instanceKey) = (instance.deviceID, instance.id, instance.keyThumbprint)
    }
}

extension Transaction {
    func end(_ grant: Grant, because reason: String, request: Request) throws {
        try deleteGrant(id: grant.id)
        try insert(
            request.audit(
                .grantEnded, user: grant.userID, client: grant.clientID, ["grant_id": grant.id, "reason": reason]))
    }
}
