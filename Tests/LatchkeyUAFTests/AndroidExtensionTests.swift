import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify
import Testing

struct AndroidExtensionTests {
    private static func certificate(for key: PublicKey, by signer: PrivateKey, description: DER? = nil) throws -> String
    {
        let algorithm = DER.sequence([.oid(1, 2, 840, 10045, 4, 3, 2)])
        let dates = DER.sequence(["200101000000Z", "490101000000Z"].map { DER(.universal(23), $0.bytes) })
        var parts: [DER] = [
            DER(.explicit(0), DER.integer(magnitude: [2]).encoded), .integer(magnitude: [1]), algorithm,
        ]
        parts += [.sequence([]), dates, .sequence([]), try DER(decoding: key.spki)]
        if let description {
            let item = DER.sequence([.oid(1, 3, 6, 1, 4, 1, 11129, 2, 1, 17), DER(.octetString, description.encoded)])
            parts.append(DER(.explicit(3), DER.sequence([item]).encoded))
        }
        let signature = try signer.signature(of: DER.sequence(parts).encoded, scheme: .ecdsa(.sha256))
        return DER.sequence([.sequence(parts), algorithm, .bits(signature)]).encoded.base64
    }

    private static func description(challenge: [UInt8], level: UInt8) -> DER {
        let (version, level) = (DER.integer(magnitude: [3]), DER(.enumerated, [level]))
        let generated = DER.sequence([DER(.explicit(702), DER.integer(magnitude: []).encoded)])
        return .sequence([
            version, level, version, level, DER(.octetString, challenge), DER(.octetString, []), .sequence([]),
            generated,
        ])
    }

    static let cases: [(String, Bool?)] = [
        ("nothing", true), ("level", false), ("unavailable", false), ("challenge", nil), ("key", nil), ("root", nil),
    ]

    @Test(arguments: cases)
    func aChainCountsOnlyWhenAllOfItHolds(spoilt: String, isProven: Bool?) throws {
        var draft = try Draft(registers: true)
        let (root, stranger) = try (PrivateKey(generating: .p256), PrivateKey(generating: .p256))
        let roots = try JSON.Object(["attestationRootCertificates": [Self.certificate(for: root.publicKey, by: root)]])
        let id = UAFExtension.androidKeyAttestation
        try draft.useMetadata(
            JSON.Object(["supportedExtensions": [UAFExtension(id: id, data: roots.jsonText)]]).jsonText)
        let leaf = try Self.certificate(
            for: (spoilt == "key" ? stranger : draft.signer).publicKey, by: spoilt == "root" ? stranger : root,
            description: Self.description(
                challenge: spoilt == "challenge" ? [1] : draft.fcParams.bytes.sha256, level: spoilt == "level" ? 0 : 1))
        draft.envelope["exts"] = [UAFExtension(id: id, data: spoilt == "unavailable" ? "a" : [leaf].jsonText)].json
        #expect(try draft.status() == (isProven == nil ? 1496 : 1200))
        #expect((try? draft.verify())?[0].hasAndroidKeyAttestation == isProven)
    }
}
