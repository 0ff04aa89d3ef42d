import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyTesting
import LatchkeyVerify
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

struct CertificatePathTests {
    struct Path {
        var root = TestCertificate("Root", extensions: [TestCertificate.authority()])
        var middle = TestCertificate("Middle", extensions: [TestCertificate.authority(pathLength: 0)])
        var leaf = TestCertificate("Leaf")
        var leafCurve = Curve.p256
        var allowsSHA1 = false
        var sent: (_ chain: [[UInt8]]) throws -> [[UInt8]] = { $0 }
        var trusted: (_ chain: [[UInt8]]) throws -> [[UInt8]] = { [$0[2]] }
    }

    static let past = (testTime - 20)...(testTime - 10)

    static func usage(_ bits: UInt8) -> DER {
        TestCertificate.makeExtension(.oid(2, 5, 29, 15), .bits([bits]), critical: true)
    }

    static let spoilers: [Spoiler<Path>] = [
        .init("sound", nil) { _ in },
        .init("root left out", nil) { $0.sent = { $0.dropLast() } },
        .init("the leaf is the root", nil) { $0.trusted = { [$0[0]] } },
        .init("an intermediate is the root", nil) { $0.trusted = { [$0[1]] } },
        .init("version 1 root", nil) { ($0.root.isVersion1, $0.root.extensions) = (true, []) },
        .init("secp256k1", nil) { $0.leafCurve = .secp256k1 },
        .init("SHA-1 where allowed", nil) { ($0.leaf.hash, $0.allowsSHA1) = (.insecureSHA1, true) },
        .init("SHA-1", .invalidChain) { $0.leaf.hash = .insecureSHA1 },
        .init("another root of that name", .untrustedRoot) {
            $0.trusted = { _ in [try TestCertificate.makeRoot().der] }
        },
        .init("intermediate left out", .untrustedRoot) { $0.sent = { [$0[0]] } },
        .init("bad signature", .badSignature) { $0.sent = { [$0[0].flipped, $0[1]] } },
        .init("empty", .invalidChain) { $0.sent = { _ in [] } },
        .init("too long", .invalidChain) { $0.sent = { $0 + Array(repeating: $0[2], count: 6) } },
        .init("leaf expired", .certificateExpired) { $0.leaf.validity = past },
        .init("root expired", .certificateExpired) { $0.root.validity = past },
        .init("not yet valid", .certificateNotYetValid) { $0.middle.validity = (testTime + 1)...(testTime + 9) },
        .init("issuer is no CA", .invalidChain) { $0.middle.extensions = [] },
        .init("a trusted leaf issues", .invalidChain) { ($0.middle.extensions, $0.trusted) = ([], { [$0[1]] }) },
        .init("issuer may not sign certificates", .invalidChain) { $0.middle.extensions.append(usage(0x80)) },
        .init("leaf may not sign", .invalidChain) { $0.leaf.extensions = [usage(0x20)] },
        .init("path length", .invalidChain) { $0.root.extensions = [TestCertificate.authority(pathLength: 0)] },
        .init("unknown critical extension", .invalidChain) {
            $0.leaf.extensions = [TestCertificate.makeExtension(.oid(1, 2, 3), .null, critical: true)]
        },
        .init("repeated extension", .malformed) { $0.leaf.extensions = [usage(0x80), usage(0x80)] },
    ]

    @Test(arguments: spoilers)
    func checks(spoiler: Spoiler<Path>) async throws {
        try await spoiler.run(on: Path()) { path in
            let key = try PrivateKey(generating: .elliptic(path.leafCurve))
            let chain = try path.leaf.issued(by: path.middle.issued(by: path.root.issued()), key: key).chain
            try VerificationError.catching(as: .malformed) {
                try CertificatePath.verify(
                    path.sent(chain).map(Certificate.init), roots: path.trusted(chain).map(Certificate.init),
                    at: testTime, allowingSHA1: path.allowsSHA1)
            }
        }
    }

    @Test func embedsThePublishedRoots() {
        let roots = TrustRoots.appleAppAttest + .googleKeyAttestation
        #expect(
            roots.certificates.map(\.subjectPublicKeyInfo.encoded.sha256.hex) == [
                "1ae751fd29896d0f1f13fe226c063f445d40d8938acc6245c251ecc0679330bd",
                "feb2ea7551ee316ed4bb443c8293b884dbfdea40b603ee3e4f4a897e4580fbae",
                "3ee44512a1af2beb39c889490c60ea3f82e43f5d5a5532f5ab9419f676cd07ec",
            ])
        #expect(
            TrustRoots.fidoMetadataService.certificates.map(\.der.sha256.hex) == [
                "4fa3126d8d3a11d1c4855a4f807cbad6cf919d3a5a88b03bea2c6372d93c40c9",
                "cbb522d7b7f127ad6a0113865bdf1cd4102e7d0759af635a7cf4720dc963c53b",
            ])
    }
}
