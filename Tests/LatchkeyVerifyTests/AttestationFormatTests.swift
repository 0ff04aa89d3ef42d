import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyTesting
import LatchkeyVerify
import Testing

struct AttestationFormatTests {
    static let formats = ["packed", "tpm", "android-key", "android-safetynet", "fido-u2f", "apple"]

    static func spoiler(
        _ format: String, _ name: String, _ code: VerificationError.Code? = .invalidAttestation,
        _ change: @escaping @Sendable (inout Statement) throws -> Void
    ) -> Spoiler<Ceremony> {
        Spoiler("\(format): \(name)", code) {
            $0.statement.format = format
            try change(&$0.statement)
        }
    }

    static func model(_ byte: UInt8, critical: Bool = false) -> DER {
        let value = DER(.octetString, Array(repeating: byte, count: 16))
        return TestCertificate.makeExtension(.oid(1, 3, 6, 1, 4, 1, 45724, 1, 1, 4), value, critical: critical)
    }

    static let general: [Spoiler<Ceremony>] =
        formats.map { spoiler($0, "other client data") { $0.clientDataHash = [1].sha256 } }
        + formats.dropFirst().map { spoiler($0, "other key") { $0.attestedKey = try PrivateKey(generating: .p256) } }

    static let particular: [Spoiler<Ceremony>] = [
        spoiler("none", "not empty") { $0.members = ["sig": .bytes([])] },
        spoiler("ecdaa", "unknown", .unsupportedFormat) { _ in },
        spoiler("packed", "self, other data") { ($0.isSelfSigned, $0.clientDataHash) = (true, [1]) },
        spoiler("packed", "self, other alg") { ($0.isSelfSigned, $0.members) = (true, ["alg": -35]) },
        spoiler("packed", "empty x5c") { $0.members = ["x5c": .array([])] },
        spoiler("packed", "RS1", .unsupportedAlgorithm) { $0.members = ["alg": -65535] },
        spoiler("packed", "version 1") { $0.editCertificate = { $0.isVersion1 = true } },
        spoiler("packed", "subject") {
            $0.editCertificate = { $0.subject = TestCertificate.name([6: "AA", 10: "M", 3: "K"]) }
        },
        spoiler("packed", "a CA") { $0.editCertificate = { $0.extensions = [TestCertificate.authority()] } },
        spoiler("packed", "same model", nil) { $0.editCertificate = { $0.extensions = [model(7)] } },
        spoiler("packed", "critical model") { $0.editCertificate = { $0.extensions = [model(7, critical: true)] } },
        spoiler("packed", "other model", .aaguidMismatch) { $0.editCertificate = { $0.extensions = [model(8)] } },
        spoiler("tpm", "RS1", nil) {
            ($0.algorithm, $0.attesterKey) = (.insecureRS1, try PrivateKey(generating: .rsa(bits: 2048)))
        },
        spoiler("tpm", "version") { $0.members = ["ver": "1.2"] },
        spoiler("tpm", "signature") { $0.members = ["sig": .bytes([0x30, 0])] },
        spoiler("tpm", "magic") { $0.editCertInfo = { $0[0] = 0 } },
        spoiler("tpm", "type") { $0.editCertInfo = { $0[5] = 0x18 } },
        spoiler("tpm", "name") { $0.editCertInfo = { $0[$0.count - 3] ^= 1 } },
        spoiler("tpm", "subject") { $0.editCertificate = { $0.subject = Statement.packedName } },
        spoiler("tpm", "no chip name") { $0.editCertificate = { $0.extensions = [Statement.tpmPurpose] } },
        spoiler("tpm", "no purpose") { $0.editCertificate = { $0.extensions = [Statement.tpmName] } },
        spoiler("tpm", "other model", .aaguidMismatch) { $0.editCertificate = { $0.extensions.append(model(8)) } },
        spoiler("android-key", "signature") { $0.members = ["sig": .bytes([0x30, 0])] },
        spoiler("android-key", "all applications") { $0.android.softwareOverrides = [600: .null] },
        spoiler("android-key", "imported") { $0.android.hardwareOverrides = [702: .number(2)] },
        spoiler("android-key", "not for signing") { $0.android.hardwareOverrides = [1: .setOf([.number(1)])] },
        spoiler("android-key", "extended chain") {
            let attested = TestCertificate("Key", extensions: [$0.android.keyDescription(challenge: [1])])
            $0.issuer = try attested.issued(by: TestCertificate.makeRoot())
        },
        spoiler("android-safetynet", "host") { $0.editCertificate = { $0 = .host("attest.android.com.example") } },
        spoiler("android-safetynet", "profile") { $0.safetyNetClaims["ctsProfileMatch"] = .bool(false) },
        spoiler("android-safetynet", "other app") { $0.safetyNetClaims["apkPackageName"] = .string("app") },
        spoiler("android-safetynet", "old") { $0.safetyNetClaims["timestampMs"] = .integer(1) },
        spoiler("fido-u2f", "P-384") { $0.attesterKey = try PrivateKey(generating: .elliptic(.p384)) },
        spoiler("fido-u2f", "two certificates") {
            $0.issuer = try TestCertificate("CA").issued(by: TestCertificate.makeRoot())
        },
        spoiler("compound", "one part") { $0.parts = [Statement(format: "packed")] },
        spoiler("compound", "one bad part") {
            $0.parts = [Statement(format: "packed"), Statement(format: "apple", clientDataHash: [1])]
        },
        spoiler("compound", "nested") {
            $0.parts = [Statement(), Statement(format: "compound", parts: [Statement(), Statement()])]
        },
    ]

    @Test(arguments: general + particular)
    func checks(spoiler: Spoiler<Ceremony>) async throws {
        try await spoiler.run(on: Ceremony()) { try $0.register() }
    }

    @Test(arguments: formats + ["compound"])
    func isTrustedOnlyUnderItsRoot(format: String) throws {
        var ceremony = try Ceremony()
        ceremony.statement = Statement(format: format, parts: [Statement(), Statement(format: "tpm")])
        ceremony.policy.roots = try TestCertificate.makeRoot().roots
        #expect(try ceremony.register().attestation == .untrusted)
        ceremony.policy.roots = try ceremony.root.roots
        #expect(try ceremony.register().attestation == .trusted)
    }

    @Test(arguments: ["packed", "tpm", "android-key"])
    func refusesDamage(format: String) async throws {
        var ceremony = try Ceremony()
        ceremony.statement.format = format
        (ceremony.policy.roots, ceremony.policy.requiresAttestation) = (try ceremony.root.roots, true)
        for bytes in try ceremony.attestationObject().damaged(every: 1) {
            // A few bytes, such as a signature's count of unused bits, mean nothing. No change may alter the result.
            guard try await refusal(of: { try ceremony.register(bytes) }) == nil else { continue }
            #expect(try CBOR(decoding: bytes)["authData"] == .bytes(ceremony.attestedData))
        }
    }
}
