import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting

@testable import LatchkeyVerify

extension FuzzTarget {
    static let authenticatorData = Self("authenticator-data") {
        try [WebAuthnSeeds().attestedData, WebAuthnSeeds.assertedData]
    } published: {
        try Published.bytes(["authenticatorData"], in: Published.webAuthn)
    } check: { input in
        guard let data = try accepted({ try AuthenticatorData(decoding: input) }) else { return false }
        let fixedCount = 37 + (data.credential.map { 18 + $0.id.count } ?? 0)
        try hold(data.encoded.prefix(fixedCount) == input.prefix(fixedCount), "all but the CBOR has one encoding")
        let again = try AuthenticatorData(decoding: data.encoded)
        try hold(
            again.credential?.publicKey == data.credential?.publicKey && again.extensions == data.extensions,
            "what is written is read back")
        try hold(accepted { try AuthenticatorData(decoding: input + [0]) } == nil, "a byte more is refused")
        return true
    }

    static let attestationObject = Self("attestation-object") {
        try WebAuthnSeeds().attestationObjects()
    } published: {
        try Published.bytes(["attestationObject"], in: Published.webAuthn)
    } check: { input in
        let cast = try Cast.shared
        var policy = AuthenticatorPolicy()
        policy.roots = cast.roots
        let response = WebAuthnSeeds.registration(input)
        let verified = try accepted(else: VerificationError.self) {
            try WebAuthnSeeds.party.verify(response, for: WebAuthnSeeds.creation, policy: policy, at: Cast.time)
        }
        guard let verified else {
            // Another site's statement is refused before it is read, so it is read here.
            _ = try accepted(else: VerificationError.self) {
                try (try? AttestationObject(response))?.verifyStatement(at: Cast.time)
            }
            return false
        }
        let key = try PublicKey(cose: CBOR(decoding: verified.credential.publicKey))
        try hold(verified.attestation == .absent || key == cast.key.publicKey, "only the key that was attested passes")
        return true
    }

    static let webAuthnJSON = Self("webauthn-json") {
        let seeds = try WebAuthnSeeds()
        let registration = try WebAuthnSeeds.registration(seeds.attestationObjects()[0])
        return try [seeds.assertion().json, registration.json, WebAuthnSeeds.creation.json, WebAuthnSeeds.request.json]
            .map(\.serialized)
    } published: {
        try Published.files(in: Published.webAuthn).compactMap { $0["response"]?.serialized }
    } check: { input in
        guard let json = try accepted({ try JSON(parsing: input) }) else { return false }
        func read<Value: JSONRepresentable & Equatable>(_ reader: (JSON) throws -> Value) throws -> Value? {
            guard let value = try accepted({ try reader(json) }) else { return nil }
            // An empty list of algorithms stands for the usual ones.
            if (value as? CreationOptions)?.algorithms == [] { return value }
            try hold(reader(value.json) == value, "what is written is read back")
            return value
        }
        let others = try [
            read(RegistrationResponse.init(json:)) != nil, read(CreationOptions.init(json:)) != nil,
            read(RequestOptions.init(json:)) != nil,
        ]
        guard let response = try read(AuthenticationResponse.init(json:)) else { return others.contains(true) }
        let record = try WebAuthnSeeds().record
        let verified = try accepted(else: VerificationError.self) {
            try WebAuthnSeeds.party.verify(response, for: WebAuthnSeeds.request, credential: record)
        }
        guard verified != nil else { return false }
        try hold(
            response.authenticatorData + response.clientDataJSON.sha256 == WebAuthnSeeds.assertedMessage
                && response.credentialID == record.id && response.userHandle == record.userHandle,
            "only what was signed verifies")
        return true
    }

    static let tpm = Self("tpm") {
        let seeds = try WebAuthnSeeds()
        let rsa = try [UInt8](hex: "0001000b00040000000000100014000b0800000000000100") + repeatElement(0xC1, count: 256)
        return try [seeds.tpmArea(), seeds.tpmInfo(), rsa]
    } published: {
        let statements = try Published.bytes(["attestationObject"], in: Published.webAuthn)
            .compactMap { try? CBOR(decoding: $0)["attStmt"] }
        return statements.flatMap { [$0["pubArea"]?.bytes, $0["certInfo"]?.bytes] }.compactMap { $0 }
    } check: { input in
        func isEither(_ bytes: [UInt8]) throws -> Bool {
            try accepted { try TPMPublicArea(decoding: bytes) } != nil
                || accepted { try TPMCertification(decoding: bytes) } != nil
        }
        guard try isEither(input) else { return false }
        try hold(!isEither(input + [0]) && !isEither(input.dropLast()), "a byte more or less is refused")
        if let area = try? TPMPublicArea(decoding: input) {
            try hold(
                Hash.allCases.contains { area.name == input[2..<4] + $0.digest(input) }, "the name is of all bytes")
            try checkForms(of: area.key)
        }
        return true
    }
}

/// One credential's ceremonies, with an attestation in each format.
private struct WebAuthnSeeds {
    static let party = RelyingParty(id: Cast.host, origins: [Cast.origin])
    static let request = RequestOptions(rpID: Cast.host, challenge: Cast.challenge)
    static let creation = CreationOptions(
        rpID: Cast.host, rpName: "Example", user: .init(id: [1], name: "ada", displayName: "Ada"),
        challenge: Cast.challenge)
    static let assertedData = data(credential: nil)
    static let assertedMessage = assertedData + clientData(ClientData.getType).sha256

    private let cast: Cast
    private let clientDataHash = clientData(ClientData.createType).sha256
    let record: CredentialRecord
    let attestedData: [UInt8]

    init() throws {
        cast = try Cast.shared
        let key = cast.key.publicKey.cose(algorithm: .es256)
        record = CredentialRecord(id: [9], userHandle: [1], publicKey: key.encoded, signCount: 0)
        attestedData = Self.data(credential: .init(aaguid: [UInt8](repeating: 0, count: 16), id: [9], publicKey: key))
    }

    static func registration(_ object: [UInt8]) -> RegistrationResponse {
        RegistrationResponse(
            credentialID: [9], clientDataJSON: clientData(ClientData.createType), attestationObject: object)
    }

    func assertion() throws -> AuthenticationResponse {
        try AuthenticationResponse(
            credentialID: record.id, clientDataJSON: Self.clientData(ClientData.getType),
            authenticatorData: Self.assertedData, signature: cast.key.signature(of: Self.assertedMessage),
            userHandle: record.userHandle)
    }

    func attestationObjects() throws -> [[UInt8]] {
        let (signed, point) = (attestedData + clientDataHash, cast.key.publicKey.material.subjectPublicKey)
        let maker = TestCertificate.name([6: "AA", 10: "Maker", 11: "Authenticator Attestation", 3: "Key"])
        let android = SimulatedAndroidPhone.Traits(packageName: "app", certificateDigest: [1])
            .keyDescription(challenge: clientDataHash)
        let u2f = Array([[0], Cast.host.bytes.sha256, clientDataHash, record.id, point].joined())
        let packed = try statement(signed, TestCertificate(subject: maker), cast.attesterKey)
        let part: CBOR = ["fmt": "packed", "attStmt": packed]
        let statements: [(String, CBOR)] = try [
            ("none", [:]), ("packed", packed), ("compound", .array([part, part])), ("tpm", tpmStatement()),
            ("packed", ["alg": -7, "sig": .bytes(cast.key.signature(of: signed))]),
            ("fido-u2f", statement(u2f, TestCertificate("U2F"), cast.attesterKey)),
            ("android-key", statement(signed, TestCertificate("Key", extensions: [android]), cast.key)),
            ("apple", statement([], TestCertificate("Key", extensions: [Cast.appleNonce(signed.sha256)]), cast.key)),
        ]
        return statements.map { (["fmt": .text($0), "attStmt": $1, "authData": .bytes(attestedData)] as CBOR).encoded }
    }

    func tpmArea() throws -> [UInt8] {
        let point = cast.key.publicKey.coordinates
        return try [UInt8](hex: "0023000b0004000000000010001000030010") + Self.sized([point?.x ?? [], point?.y ?? []])
    }

    func tpmInfo() throws -> [UInt8] {
        let start = try [UInt8](hex: "ff5443478017") + Self.sized([[], (attestedData + clientDataHash).sha256])
        return try start + [UInt8](repeating: 0, count: 25) + Self.sized([[0, 0x0B] + tpmArea().sha256, []])
    }

    private func tpmStatement() throws -> CBOR {
        let chip = [1, 2, 3].map { DER.sequence([.oid(2, 23, 133, 2, $0), DER(.utf8String, "id:00".bytes)]) }
        let extensions = [
            TestCertificate.makeExtension(.extendedKeyUsage, .sequence([.oid(2, 23, 133, 8, 3)])),
            TestCertificate.makeExtension(.subjectAlternativeName, .sequence([.tagged(4, .sequence([.setOf(chip)]))])),
        ]
        let template = TestCertificate(subject: .sequence([]), extensions: extensions)
        let own: [CBOR: CBOR] = try ["ver": "2.0", "pubArea": .bytes(tpmArea()), "certInfo": .bytes(tpmInfo())]
        return try .map(own.merging(statement(tpmInfo(), template, cast.attesterKey).map ?? [:]) { $1 })
    }

    private func statement(_ message: [UInt8], _ template: TestCertificate, _ key: PrivateKey) throws -> CBOR {
        let (signature, certificate) = try (key.signature(of: message), cast.certificate(template, for: key))
        return ["alg": -7, "sig": .bytes(signature), "x5c": .array([.bytes(certificate)])]
    }

    private static func sized(_ runs: [[UInt8]]) -> [UInt8] { runs.flatMap { UInt16($0.count).bigEndianBytes + $0 } }

    private static func clientData(_ type: String) -> [UInt8] {
        ClientData(type: type, challenge: Cast.challenge, origin: Cast.origin).encoded
    }

    private static func data(credential: AuthenticatorData.Credential?) -> [UInt8] {
        AuthenticatorData(
            rpIDHash: Cast.host.bytes.sha256, flags: [.userPresent, .userVerified], signCount: 1,
            credential: credential, extensions: ["credProtect": 2]
        ).encoded
    }
}
