import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting
import LatchkeyVerify

/// A sound attestation statement of any format, with each part open to change.
struct Statement {
    static let packedName = TestCertificate.name([6: "AA", 10: "Maker", 11: "Authenticator Attestation", 3: "Key"])
    static let tpmPurpose = TestCertificate.makeExtension(.oid(2, 5, 29, 37), .sequence([.oid(2, 23, 133, 8, 3)]))
    static let tpmName: DER = {
        let parts = [1, 2, 3].map { DER.sequence([.oid(2, 23, 133, 2, $0), DER(.utf8String, "id:00".bytes)]) }
        return TestCertificate.makeExtension(.oid(2, 5, 29, 17), .sequence([.tagged(4, .sequence([.setOf(parts)]))]))
    }()

    var format = "none"
    var parts: [Statement] = []
    var isSelfSigned = false
    var issuer: TestCertificate.Issued?
    var attesterKey: PrivateKey?
    var algorithm = COSEAlgorithm.es256
    /// Makes the statement for other client data, or for another key.
    var clientDataHash: [UInt8]?
    var attestedKey: PrivateKey?
    var editCertificate: (inout TestCertificate) -> Void = { _ in }
    var editCertInfo: (inout [UInt8]) -> Void = { _ in }
    var android = SimulatedAndroidPhone.Traits(packageName: "app", certificateDigest: [1])
    var safetyNetClaims = JSON.Object()
    var members: [CBOR: CBOR] = [:]

    func build(for ceremony: Ceremony) throws -> CBOR {
        guard format != "compound" else {
            return .array(try parts.map { ["fmt": .text($0.format), "attStmt": try $0.build(for: ceremony)] })
        }
        return .map(try (sound(for: ceremony).map ?? [:]).merging(members) { $1 })
    }

    private func sound(for ceremony: Ceremony) throws -> CBOR {
        let hash = clientDataHash ?? ceremony.client.encoded.sha256
        let (signed, key) = (ceremony.attestedData + hash, attestedKey ?? ceremony.key)
        func issue(_ template: TestCertificate, key: PrivateKey? = nil) throws -> TestCertificate.Issued {
            var template = template
            editCertificate(&template)
            return try template.issued(by: issuer ?? ceremony.root, key: key ?? attesterKey)
        }
        switch format {
        case "packed" where isSelfSigned:
            return try signature(of: signed, by: key, chain: nil)
        case "packed":
            return try signature(of: signed, by: issue(TestCertificate(subject: Self.packedName)))
        case "fido-u2f":
            let parts = [
                [0], ceremony.data.rpIDHash, hash, ceremony.credentialID, key.publicKey.material.subjectPublicKey,
            ]
            return try signature(of: Array(parts.joined()), by: issue(TestCertificate("U2F")))
        case "android-key":
            let template = TestCertificate("Key", extensions: [android.keyDescription(challenge: hash)])
            return try signature(
                of: ceremony.attestedData + ceremony.client.encoded.sha256, by: issue(template, key: key))
        case "apple":
            let nonce = DER.sequence([.tagged(1, DER(.octetString, signed.sha256))])
            let extensions = [TestCertificate.makeExtension(.oid(1, 2, 840, 113_635, 100, 8, 2), nonce)]
            return [
                "x5c": .array(try issue(TestCertificate("Key", extensions: extensions), key: key).chain.map(CBOR.bytes))
            ]
        case "android-safetynet":
            let claims = JSON.Object([
                "nonce": signed.sha256.base64, "timestampMs": testTime.unixSeconds * 1000, "ctsProfileMatch": true,
                "apkPackageName": "com.google.android.gms",
            ])
            let jws = try issue(.host("attest.android.com")).jws(claims.merging(safetyNetClaims), signedBy: attestedKey)
            return ["ver": "1", "response": .bytes(jws.bytes)]
        case "tpm":
            let attester = try issue(
                TestCertificate(subject: .sequence([]), extensions: [Self.tpmName, Self.tpmPurpose]))
            return try tpm(certifying: key.publicKey, for: signed, by: attester)
        default:
            return [:]
        }
    }

    private func signature(of message: [UInt8], by attester: TestCertificate.Issued) throws -> CBOR {
        try signature(of: message, by: attester.key, chain: attester.chain.dropLast())
    }

    private func signature(of message: [UInt8], by key: PrivateKey, chain: [[UInt8]]?) throws -> CBOR {
        let signature = try key.signature(of: message, scheme: algorithm.scheme ?? .eddsa)
        return [
            "alg": .integer(algorithm.rawValue), "sig": .bytes(signature),
            "x5c": chain.map { .array($0.map(CBOR.bytes)) },
        ]
    }

    private func tpm(certifying key: PublicKey, for signed: [UInt8], by attester: TestCertificate.Issued) throws -> CBOR
    {
        func sized(_ bytes: [UInt8]?) -> [UInt8] { UInt16(bytes?.count ?? 0).bigEndianBytes + (bytes ?? []) }
        var area = try [UInt8](hex: "0023000b0004000000000010001000030010")
        area += sized(key.coordinates?.x) + sized(key.coordinates?.y)
        var info = try [UInt8](hex: "ff54434780170000") + sized(algorithm.scheme?.hash?.digest(signed))
        info += [UInt8](repeating: 0, count: 25)
        info += sized([0, 0x0B] + area.sha256) + sized([])
        editCertInfo(&info)
        let rest: [CBOR: CBOR] = ["ver": "2.0", "pubArea": .bytes(area), "certInfo": .bytes(info)]
        return .map(try rest.merging(signature(of: info, by: attester).map ?? [:]) { $1 })
    }
}
