import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// The root that simulated devices attest under. No server trusts it unless its operator adds `pem` as an extra root.
public struct TestAttestationRoot: Sendable {
    private static let itemName = "test-attestation-root"
    private static let template = TestCertificate(
        "Latchkey Test Attestation Root (not for production)", extensions: [TestCertificate.authority()])

    package let issuer: TestCertificate.Issued

    /// A new root with a new key.
    public init() throws {
        issuer = try Self.template.issued()
    }

    private init(record: JSON.Object) throws {
        issuer = try TestCertificate.Issued(
            key: PrivateKey(pkcs8: record.require("key", .bytes)), subject: Self.template.subject,
            chain: [record.require("certificate", .bytes)])
    }

    /// The root that this store holds, which is made on first use.
    package static func stored(in store: any StateStore) async throws -> TestAttestationRoot {
        try await store.updateRecord(itemName) { record in
            if record["key"] == nil {
                let issuer = try Self().issuer
                record["key"] = try issuer.key.pkcs8().base64URL.json
                record["certificate"] = issuer.der.base64URL.json
            }
            return try Self(record: record)
        }
    }

    /// The root's certificate.
    public var pem: String { issuer.pem }
}
