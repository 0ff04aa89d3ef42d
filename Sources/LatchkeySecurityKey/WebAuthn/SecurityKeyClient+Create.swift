import LatchkeyCore
import LatchkeyCrypto

extension SecurityKeyClient {
    /// Registers the key (WebAuthn Level 3, section 5.1.3).
    public func createCredential(_ options: CreationOptions, origin: String) async throws -> RegistrationResponse {
        let caller = try CallerOrigin(origin, rpID: options.rpID)
        let extensions = try Self.reading { try CreationExtensions(options.extensions) }
        try SecurityKey.require((1...64).contains(options.user.id.count), "the user's ID must have 1 to 64 bytes")
        guard options.authenticatorAttachment != "platform" else {
            throw SecurityKeyError(
                .unsupported, "the service wants this device's own authenticator, not a security key")
        }
        let clientData = caller.clientData(type: ClientData.createType, challenge: options.challenge)
        return try await withCeremony(timeout: options.timeoutMilliseconds) { ceremony in
            try await ceremony.run { key in
                var request = SecurityKey.CredentialRequest(
                    clientDataHash: clientData.sha256, rpID: caller.rpID, user: options.user)
                try Self.fill(&request, from: options, for: key.info)
                try extensions.apply(to: &request, for: key.info)
                let credential = try await make(request, options, on: key, in: ceremony)
                try extensions.check(credential)
                var response = RegistrationResponse(
                    credentialID: credential.id, clientDataJSON: clientData,
                    attestationObject: Self.attestation(of: credential, conveyance: options.attestation))
                response.transports = Set(key.info.transports + [key.connection.name]).sorted()
                response.authenticatorAttachment = "cross-platform"
                response.clientExtensionResults = extensions.results(of: credential, request)
                return response
            }
        }
    }

    /// Refuses what the key cannot do before anyone is asked for a PIN.
    private static func fill(
        _ request: inout SecurityKey.CredentialRequest, from options: CreationOptions, for info: SecurityKey.Info
    ) throws {
        request.rpName = options.rpName
        request.algorithms = options.algorithms.filter { info.algorithms.isEmpty || info.algorithms.contains($0) }
        request.excluded = options.excludeCredentials.map(\.id)
        let hasRoom = info.offers("rk") && info.remainingCredentials != 0
        request.isDiscoverable = options.residentKey == .required || (options.residentKey == .preferred && hasRoom)
        request.wantsEnterpriseAttestation = options.attestation == "enterprise"
        guard !request.algorithms.isEmpty else { throw CTAPStatus.unsupportedAlgorithm.error }
        guard !request.isDiscoverable || info.offers("rk") else {
            throw SecurityKeyError.lacks("discoverable credentials")
        }
    }

    private func make(
        _ request: SecurityKey.CredentialRequest, _ options: CreationOptions, on key: SecurityKey,
        in ceremony: KeyCeremony
    ) async throws -> SecurityKey.NewCredential {
        let info = key.info
        // CTAP 2.1, section 6.1.2, steps 6 to 8.
        let keyInsists =
            info.offers("alwaysUv")
            || (info.isProtected && (request.isDiscoverable || !info.offers("makeCredUvNotRqd")))
        // Such a credential is of no use on a key that cannot verify.
        let protectionInsists = request.protection == .verificationRequired && info.extensions.contains("credProtect")
        let verifies =
            options.userVerification.isWanted(whenAvailable: info.isProtected) || keyInsists || protectionInsists
        let permissions: SecurityKey.Permissions =
            request.excluded.isEmpty ? .makeCredential : [.makeCredential, .getAssertion]
        return try await ceremony.perform(on: key, verifying: verifies, for: permissions, rpID: request.rpID) {
            var request = request
            request.requiresVerification = $0
            return try await key.makeCredential(request)
        }
    }

    /// A statement that was not asked for is removed, unless it is self attestation, which tells nothing.
    private static func attestation(of credential: SecurityKey.NewCredential, conveyance: String) -> [UInt8] {
        let isAnonymous =
            credential.format == "packed" && credential.statement["x5c"] == nil
            && credential.parsed.credential?.aaguid.allSatisfy { $0 == 0 } == true
        return isAnonymous || ["indirect", "direct", "enterprise"].contains(conveyance)
            ? credential.attestationObject : credential.attestationObject(format: "none", statement: [:])
    }
}
