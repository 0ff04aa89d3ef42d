/// The same two ceremonies as IT-Wallet's apps speak them.
struct WalletRoutes: Flow {
    let services: Services

    var routes: [Route] {
        guard let wallet = settings.attestation.itWallet else { return [] }
        let instances = InstanceRoutes(services)
        return [
            instances.post("/wallet-instances") { request in
                var evidence = try Self.evidence(in: request.json())
                evidence.clientID = wallet.clientID
                return try await InstanceInitialization(services).register(evidence, request: request)
            },
            instances.post("/wallet-attestations") { request in
                let jwt = try await attest(wallet, request, type: "wp-war+jwt", issuer: \.key.thumbprint)
                let entry = JSON.Object(["format": "jwt", "wallet_attestation": jwt])
                return .json(JSON.Object(["wallet_attestations": [entry]]))
            },
            instances.post("/wallet-instance-attestations") { request in
                let jwt = try await attest(wallet, request, type: "wia-request+jwt", issuer: \.tag)
                return .json(JSON.Object(["wallet_instance_attestation": jwt]))
            },
        ]
    }

    /// Only the nonce is bound: hashed for App Attest, and bare for Android.
    static func evidence(in body: JSON.Object) throws -> InstanceInitialization.Evidence {
        try body.refuseMembers(otherThan: ["challenge", "hardware_key_tag", "key_attestation", "is_renewal"])
        _ = try body.optional("is_renewal", .bool)
        let nonce = try body.require("challenge", .string)
        return try InstanceInitialization.Evidence(
            nonce: nonce, tag: body.hardwareKeyTag(),
            attestation: KeyAttestation(itWallet: body.require("key_attestation", .string)),
            clientDataHash: nonce.bytes.sha256, androidChallenge: nonce.bytes, allowsIntegrityToken: false)
    }

    /// The result is for credential issuers. Its key is not bound here, so it opens none of this server's endpoints.
    private func attest(
        _ wallet: ITWalletSettings, _ request: Request, type: String, issuer: (KeyBindingAssertion) -> String
    ) async throws
        -> String
    {
        let assertion = try KeyBindingAssertion(in: request, type: type)
        let key = assertion.key
        try assertion.verify(
            issuer: issuer(assertion),
            audiences: assertion.claims.optional("aud", .oneOrMoreStrings) ?? [services.issuer],
            at: request.now, services: services)
        _ = try await KeyBinding(services).prove(
            assertion, request: request, by: { try Self.evidence(in: assertion, of: $0, wallet: wallet) },
            effect: { _, _, _ in })
        let claims = JSON.Object([
            "sub": key.thumbprint, "aal": wallet.assuranceLevel(issuer: services.issuer),
            "wallet_name": wallet.name ?? settings.brand.name, "wallet_link": wallet.link ?? services.issuer,
        ])
        return try ClientAttestation(services).sign(claims, for: key, at: request.now)
    }

    private static func evidence(in assertion: KeyBindingAssertion, of instance: AppInstance, wallet: ITWalletSettings)
        throws
        -> KeyBinding.Evidence
    {
        try VerificationError.check(
            instance.clientID.isSameBytes(as: wallet.clientID), .appMismatch, "the instance's app is not the wallet")
        let clientData = JSON.Object(["challenge": assertion.nonce, "jwk_thumbprint": assertion.key.thumbprint])
        var evidence = KeyBinding.Evidence(assertion: assertion, clientData: clientData.json.serialized)
        if instance.level == .appAttest {
            // The App Attest assertion travels in two halves.
            let data = try assertion.claims.require("integrity_assertion", .bytes)
            let whole: CBOR = ["signature": .bytes(assertion.hardwareSignature), "authenticatorData": .bytes(data)]
            evidence.attestation = .appAttest(whole.encoded)
        } else {
            evidence.integrityToken = try assertion.claims.optional("integrity_assertion", .string)
        }
        return evidence
    }
}
