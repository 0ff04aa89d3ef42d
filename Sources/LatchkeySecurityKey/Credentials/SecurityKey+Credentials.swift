import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

extension SecurityKey {
    /// Makes a credential, once the key is touched. An old key is asked in U2F.
    ///
    /// Throws `pinRequired` if the key wants its user verified first. With an exclude list, verify for `getAssertion`
    /// as well, since a long list is searched with silent assertions.
    public func makeCredential(_ request: CredentialRequest) async throws -> NewCredential {
        try await takingTurn {
            try Self.require(request.clientDataHash.count == 32, "the client data's hash must have 32 bytes")
            try Self.require((1...64).contains(request.user.id.count), "the user's ID must have 1 to 64 bytes")
            try Self.require(!request.algorithms.isEmpty, "the request names no algorithm")
            guard !request.isDiscoverable || info.offers("rk") else {
                throw SecurityKeyError.lacks("discoverable credentials")
            }
            let token = try token(for: .makeCredential, rpID: request.rpID, insisting: request.requiresVerification)
            var request = request
            let excluded = request.excluded
            request.excluded = []
            request.excluded = try await fit(
                excluded, rpID: request.rpID, besides: request.parameters(for: info, token: token))
            let reply =
                info.speaksCTAP2
                ? try await send(.makeCredential, request.parameters(for: info, token: token), waitsForUser: true)
                : try await registerInU2F(request)
            spendToken()
            let credential = try NewCredential(reply)
            try Self.check(credential.parsed, isFor: request.rpID)
            guard request.algorithms.contains(credential.algorithm) else {
                throw SecurityKeyError.malformed("its algorithm was not asked for")
            }
            return credential
        }
    }

    /// Signs with an allowed credential, or with each discoverable one, newest first. The list is never empty.
    public func getAssertions(_ request: AssertionRequest) async throws -> [Assertion] {
        try await takingTurn {
            try Self.require(request.clientDataHash.count == 32, "the client data's hash must have 32 bytes")
            try Self.require(
                request.salts.count <= 2 && request.salts.allSatisfy { $0.count == 32 },
                "hmac-secret takes one or two salts of 32 bytes")
            let token = try token(for: .getAssertion, rpID: request.rpID, insisting: request.requiresVerification)
            var request = request
            if !request.allowed.isEmpty {
                let allowed = request.allowed
                request.allowed = []
                request.allowed = try await fit(
                    allowed, rpID: request.rpID, besides: request.parameters(for: info, token: token))
                // An empty list would let any discoverable credential answer.
                guard !request.allowed.isEmpty else { throw CTAPStatus.noCredentials.error }
            }
            let exchange = try await hmacSecretExchange(request.salts)
            let replies =
                info.speaksCTAP2
                ? try await assert(request.parameters(for: info, token: token, hmacSecret: exchange?.input))
                : [try await authenticateInU2F(request)]
            if request.requiresTouch { spendToken() }
            return try replies.map { [request] reply in
                var assertion = try Assertion(reply, allowed: request.allowed)
                try Self.check(assertion.parsed, isFor: request.rpID)
                assertion.secrets = try exchange?.secrets(in: assertion.parsed.extensions) ?? []
                return assertion
            }
        }
    }

    static func require(_ condition: Bool, _ reason: String) throws {
        guard condition else { throw SecurityKeyError(.invalidRequest, reason) }
    }

    private static func check(_ data: AuthenticatorData, isFor rpID: String) throws {
        guard data.rpIDHash == rpID.bytes.sha256 else { throw SecurityKeyError.malformed("it is for another RP ID") }
    }

    /// Nil leaves verification, if it is insisted on, to the key's own check.
    private func token(for permission: Permissions, rpID: String, insisting: Bool) throws -> PINToken? {
        guard insisting, !info.hasBuiltInVerification else { return token(for: permission, rpID: rpID) }
        guard info.options["clientPin"] != nil else { throw SecurityKeyError.lacks("user verification") }
        return try requireToken(for: permission, rpID: rpID)
    }

    private func hmacSecretExchange(_ salts: [[UInt8]]) async throws -> HMACSecretExchange? {
        guard !salts.isEmpty, info.extensions.contains("hmac-secret") else { return nil }
        let (secret, own) = try await agree()
        return try HMACSecretExchange(salts: salts, secret: secret, own: own, namesProtocol: info.speaksCTAP21)
    }

    private func assert(_ parameters: CBOR) async throws -> [CBOR] {
        let first = try await send(.getAssertion, parameters, waitsForUser: true)
        return try await series(
            first, total: first.optionalField(5, \.quantity) ?? 1, next: (.getNextAssertion, nil),
            until: .now + settings.limits.person)
    }
}
