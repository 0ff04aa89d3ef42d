/// The app instance that a request has been shown to come from.
struct AttestedInstance: Sendable {
    let id: String
    let deviceID: String
    let level: AppInstance.Level
    /// The attestation's `cnf` key.
    let keyThumbprint: String

    /// Call this in the transaction that gives the request its effect.
    func requireLive(in transaction: Transaction) throws {
        try transaction.requireLive(deviceID: deviceID, orThrow: ClientAttestation.revoked)
    }
}

/// OAuth 2.0 Attestation-Based Client Authentication, draft 10. The only attester is this server's key binding.
struct ClientAttestation: Flow {
    static let type = "oauth-client-attestation+jwt"
    static let methods = ["attest_jwt_client_auth", "attest_jwt_client_auth_dpop"]
    static let revoked = refusal("instance_revoked", "the app instance has been revoked")

    private static let header = "OAuth-Client-Attestation"
    private static let proofHeader = "OAuth-Client-Attestation-PoP"
    private static let proofWindow: Int64 = 300

    let services: Services

    /// Good for finding the client, and for nothing else.
    static func claimedClientID(in request: Request) -> String? {
        (try? jwt(in: header, of: request))?.unverifiedClaims["sub"]?.string
    }

    func issue(for key: PublicKey, clientID: String, at now: Int64) throws -> String {
        try sign(JSON.Object(["sub": clientID]), for: key, at: now)
    }

    func sign(_ claims: JSON.Object, for key: PublicKey, at now: Int64) throws -> String {
        let common = JSON.Object([
            "iss": services.issuer, "iat": now, "exp": now + settings.attestation.lifetime,
            "cnf": JSON.Object(["jwk": key.jwk]),
        ])
        return try services.signingKeys.sign(common.merging(claims), type: Self.type, at: now)
    }

    /// Adds the instance and its proof to a caller whose DPoP proof, if any, has been taken.
    func attest(_ caller: Caller, by request: Request) async throws -> Caller {
        guard request.headers[Self.header] ?? request.headers[Self.proofHeader] != nil else {
            guard caller.client.requiresAttestation else { return caller }
            throw Refusal(401, "invalid_client", "this client must send a client attestation")
                .adding(["reason": "attestation_required"])
        }
        var caller = caller
        do {
            let key = try attestedKey(in: request, for: caller.client)
            let thumbprint = key.thumbprint
            guard caller.keyThumbprint ?? thumbprint == thumbprint else {
                throw MalformedInput("the DPoP key must be the attestation's cnf key")
            }
            if let proof = try Self.jwt(in: Self.proofHeader, of: request) {
                caller.proofs.append(try verify(proof, by: key, at: request.now))
            } else if caller.keyThumbprint == nil {
                throw MalformedInput("send \(Self.proofHeader), or a DPoP proof by the attestation's cnf key")
            }
            caller.instance = try await instance(boundTo: thumbprint, of: caller.client)
            return caller
        } catch let error as MalformedInput {
            await services.recordFailure(
                request.audit(.clientRefused, client: caller.client.id, ["reason": error.reason.excerpt]))
            throw Self.refusal("attestation_invalid", error.reason)
        }
    }

    private func attestedKey(in request: Request, for client: Client) throws -> PublicKey {
        guard let jwt = try Self.jwt(in: Self.header, of: request), jwt.hasType(Self.type),
            let claims = jwt.claims(signedByOneOf: services.signingKeys.published(at: request.now)),
            claims["iss"]?.string == services.issuer
        else { throw MalformedInput("\(Self.header) must be a client attestation from this server") }
        guard try claims.require("sub", .string).isSameBytes(as: client.id) else {
            throw MalformedInput("the attestation is another client's")
        }
        guard try request.now < claims.require("exp", .numericDate) else {
            throw Refusal(400, "use_fresh_attestation", "the attestation has expired; bind the key again")
        }
        return try PublicKey(jwk: claims.require("cnf", .object).require("jwk", .object))
    }

    private func verify(_ proof: UnverifiedJWT, by key: PublicKey, at now: Int64) throws -> Proof {
        guard proof.hasType("oauth-client-attestation-pop+jwt"), let claims = proof.claims(signedBy: key) else {
            throw MalformedInput("\(Self.proofHeader) must have its own typ, and be signed by the cnf key")
        }
        let audiences = try claims.require("aud", .oneOrMoreStrings)
        guard audiences.count == 1, audiences.containsSameBytes(as: services.issuer) else {
            throw MalformedInput("the proof's aud must be \(services.issuer)")
        }
        let (id, issuedAt) = try (claims.require("jti", .string), claims.require("iat", .numericDate))
        let expiresAt = try claims.optional("exp", .numericDate) ?? .max
        // A challenge stands in for the time, so that a phone whose clock is wrong is not locked out.
        let nonces = DPoPNonces(services)
        let isFresh =
            try claims.optional("challenge", .string).map { nonces.isFresh($0, at: now) }
            ?? (abs(now - issuedAt) <= Self.proofWindow && now < expiresAt)
        guard isFresh else {
            throw Refusal(
                400, "use_attestation_challenge", "put the value of the challenge header in the proof's challenge",
                headers: ["OAuth-Client-Attestation-Challenge": nonces.current(at: now)])
        }
        return Proof(
            singleUse: SingleUse("attestation proof", key.thumbprint, id, expiresAt: now + 2 * Self.proofWindow + 1),
            ifReplayed: Self.refusal("proof_replayed", "the attestation's proof has been used before"))
    }

    private func instance(boundTo thumbprint: String, of client: Client) async throws -> AttestedInstance {
        try await database.peek { transaction in
            guard let found = try transaction.instance(boundKey: thumbprint), found.clientID == client.id else {
                throw Self.refusal("instance_unknown", "the attestation's key is bound to no app instance")
            }
            let instance = AttestedInstance(
                id: found.id, deviceID: found.deviceID, level: found.level, keyThumbprint: thumbprint)
            try instance.requireLive(in: transaction)
            return instance
        }
    }

    private static func jwt(in header: String, of request: Request) throws -> UnverifiedJWT? {
        let values = request.headers.all(header)
        guard values.count <= 1 else { throw MalformedInput("send \(header) once") }
        return try values.first.map { try UnverifiedJWT($0) }
    }

    private static func refusal(_ reason: String, _ description: String) -> Refusal {
        Refusal(401, "invalid_client_attestation", description).adding(["reason": reason])
    }
}
