import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyStore
import LatchkeyVerify

/// The same two ceremonies as IT-Wallet's apps speak them.
struct WalletEndpoints: Sendable {
    let issuer: String
    let serviceName: String
    let wallet: ITWalletSettings
    let initialization: InstanceInitialization
    let keyBinding: KeyBinding
    let clientAttestation: ClientAttestation

    func registerInstance(_ request: Request) async throws -> HTTPResponse {
        var evidence = try Self.evidence(in: request.json())
        evidence.clientID = wallet.clientID
        return try await initialization.register(evidence, request: request)
    }

    func walletAttestations(_ request: Request) async throws -> HTTPResponse {
        let jwt = try await attest(request, type: "wp-war+jwt", issuer: \.key.thumbprint)
        let entry = JSON.Object(["format": "jwt", "wallet_attestation": jwt])
        return .json(JSON.Object(["wallet_attestations": [entry]]))
    }

    func instanceAttestation(_ request: Request) async throws -> HTTPResponse {
        let jwt = try await attest(request, type: "wia-request+jwt", issuer: \.tag)
        return .json(JSON.Object(["wallet_instance_attestation": jwt]))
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
    private func attest(_ request: Request, type: String, issuer signer: (KeyBindingAssertion) -> String) async throws
        -> String
    {
        let assertion = try KeyBindingAssertion(in: request, type: type)
        try assertion.verify(
            issuer: signer(assertion), audiences: assertion.claims.optional("aud", .oneOrMoreStrings) ?? [issuer],
            server: issuer, at: request.now)
        try await keyBinding.prove(assertion, bindingItsKey: false, request: request) {
            try evidence(in: assertion, of: $0)
        }
        let claims = JSON.Object([
            "sub": assertion.keyThumbprint, "aal": wallet.assuranceLevel(issuer: issuer),
            "wallet_name": wallet.name ?? serviceName, "wallet_link": wallet.link ?? issuer,
        ])
        return try clientAttestation.sign(claims, for: assertion.key, at: request.now)
    }

    private func evidence(in assertion: KeyBindingAssertion, of instance: Device.Attestation) throws
        -> KeyBinding.Evidence
    {
        try VerificationError.check(
            instance.clientID.isSameBytes(as: wallet.clientID), .appMismatch, "the instance's app is not the wallet")
        let clientData = JSON.Object(["challenge": assertion.nonce, "jwk_thumbprint": assertion.keyThumbprint])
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
