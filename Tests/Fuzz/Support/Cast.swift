import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting
import LatchkeyVerify

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The keys and certificates behind the seeds. What they sign is the same in every process, so that a saved input
/// means the same when it is run again.
struct Cast: Sendable {
    static let host = "example.com"
    static let origin = "https://example.com"
    static let now: Int64 = 1_800_000_000
    static let time = Date(unixSeconds: now)
    static let challenge = [UInt8](repeating: 7, count: 32)

    private static let made = Result { try Cast() }

    static var shared: Cast { get throws { try made.get() } }

    /// The credential's, the device's or the token's.
    let key: PrivateKey
    let attesterKey: PrivateKey
    let root: TestCertificate.Issued
    let roots: TrustRoots

    private init() throws {
        let keys = try [1, 2, 3].map { try PrivateKey(curve: .p256, scalar: [UInt8](repeating: $0, count: 32)) }
        (key, attesterKey) = (keys[0], keys[1])
        var template = TestCertificate("Root", extensions: [TestCertificate.authority()])
        template.serial = [1]
        root = try template.issued(key: keys[2])
        roots = try TrustRoots(pem: root.pem)
    }

    func certificate(_ template: TestCertificate, for key: PrivateKey) throws -> [UInt8] {
        var template = template
        template.serial = [2]
        return try template.issued(by: root, key: key).der
    }

    /// Signs any bytes, so that a mutation gets past the signature to the reader behind it.
    func jwt(header: [UInt8], claims: [UInt8]) throws -> String {
        let signed = header.base64URL + "." + claims.base64URL
        return try signed + "." + ECDSASignature.raw(fromDER: key.signature(of: signed.bytes), curve: .p256).base64URL
    }

    static func appleNonce(_ nonce: [UInt8]) -> DER {
        TestCertificate.makeExtension(
            .oid(1, 2, 840, 113_635, 100, 8, 2), .sequence([.tagged(1, DER(.octetString, nonce))]))
    }
}
