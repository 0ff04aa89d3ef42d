import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension VerifyCommands {
    static let webAuthn = Command(
        name: "webauthn", summary: "Verify a WebAuthn registration or authentication response, saved as JSON.",
        operands: ["FILE"],
        options: [
            Option("rp-id", "ID", summary: "The relying party's ID."),
            Option("origin", "ORIGIN", summary: "The origin that the client data must name."),
            Option("challenge", "BASE64", summary: "The challenge that was sent."),
            Option("top-origin", "ORIGIN", summary: "The site that may hold the ceremony in a frame."),
            Option("public-key", "COSE", summary: "The stored key, in base64. An authentication needs it."),
            rootOption("A root that the attestation must lead to. May be repeated."), timeOption, .json,
        ]
    ) { invocation in
        var party = try RelyingParty(
            id: invocation.require("rp-id"), origins: [invocation.require("origin")],
            topOrigins: invocation.values("top-origin"))
        // With no top origin to compare, the frame is reported instead.
        party.acceptsUnnamedTopOrigin = true
        let (challenge, time) = try (invocation.requireBase64("challenge"), invocation.verificationTime())
        var policy = AuthenticatorPolicy()
        policy.roots = try invocation.trustRoots()
        policy.requiresAttestation = invocation.has("root")

        var findings = Findings(members: ["fmt", "alg", "aaguid", "sign_count"])
        try findings.report(for: invocation, malformed: .malformedResponse) { findings, text in
            let json = try JSON(parsingRelaxed: text)
            if json["response"]?["signature"] == nil {
                try findings.register(
                    RegistrationResponse(json: json), with: party, challenge: challenge, policy: policy, at: time)
            } else {
                try findings.authenticate(
                    AuthenticationResponse(json: json), with: party, challenge: challenge,
                    key: invocation.requireBase64("public-key"))
            }
        }
    }
}

extension Findings {
    fileprivate mutating func register(
        _ response: RegistrationResponse, with party: RelyingParty, challenge: [UInt8], policy: AuthenticatorPolicy,
        at time: Date
    ) throws {
        add("ceremony", "Ceremony", "registration")
        let object = try? CBOR(decodingOpenEnded: response.attestationObject)
        add("fmt", "Format", object?["fmt"]?.text)
        describe(clientData: response.clientDataJSON, authenticatorData: object?["authData"]?.bytes ?? [], key: nil)
        var options = CreationOptions(
            rpID: party.id, rpName: "", user: .init(id: [], name: "", displayName: ""), challenge: challenge)
        options.userVerification = .preferred
        options.algorithms = COSEAlgorithm.allVerifiable
        let result = try party.verify(response, for: options, policy: policy, at: time)
        let trust = result.attestation
        add(
            "attestation", "Attestation", trust.rawValue,
            text: trust == .untrusted ? "sound; give --root to prove its maker" : nil)
        add("public_key", "Public key", result.credential.publicKey.base64URL)
    }

    fileprivate mutating func authenticate(
        _ response: AuthenticationResponse, with party: RelyingParty, challenge: [UInt8], key: [UInt8]
    ) throws {
        add("ceremony", "Ceremony", "authentication")
        describe(
            clientData: response.clientDataJSON, authenticatorData: response.authenticatorData,
            key: try? CBOR(decoding: key))
        var options = RequestOptions(rpID: party.id, challenge: challenge)
        options.userVerification = .preferred
        options.allowCredentials = [CredentialDescriptor(id: response.credentialID)]
        let record = CredentialRecord(
            id: response.credentialID, userHandle: response.userHandle ?? [], publicKey: key, signCount: 0)
        _ = try party.verify(response, for: options, credential: record)
    }

    /// Adds what can be read, so that a refusal comes with the facts.
    private mutating func describe(clientData: [UInt8], authenticatorData: [UInt8], key: CBOR?) {
        let client = try? ClientData(decoding: clientData)
        add("origin", "Origin", client?.origin)
        add("cross_origin", "In another site's frame", client?.crossOrigin)
        add("top_origin", "Top origin", client?.topOrigin)
        var reader = ByteReader(authenticatorData, subject: "the authenticator data")
        let data = try? AuthenticatorData(from: &reader)
        // Some assertions repeat the credential, though only a registration can prove a model.
        let model = key == nil ? data?.credential?.model : nil
        let algorithm = (key ?? data?.credential?.publicKey)?[3]?.integer.map(COSEAlgorithm.init)
        add("alg", "Algorithm", algorithm?.rawValue, text: algorithm?.name)
        add("aaguid", "Model (AAGUID)", model?.uuidString.lowercased())
        add("model", "Model", model.flatMap(AuthenticatorMetadata().modelName))
        add("sign_count", "Counter", data.map { Int64($0.signCount) })
        add("user_verified", "User verified", data?.flags.contains(.userVerified))
        add("backup_eligible", "Can be synced", data?.flags.contains(.backupEligible))
        add("backed_up", "Is synced", data?.flags.contains(.backedUp))
    }
}
