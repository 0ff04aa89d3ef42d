import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify
import TestSupport
import TestTraits
import Testing

@Suite(.needsVectors)
struct AttestationVectorTests {
    static func cases(_ file: String) throws -> [JSON.Object] {
        try Vectors.json("attestation/\(file).json").array?.compactMap(\.object) ?? []
    }

    /// Holds the verdict, and the fields that `verify` returns, against each case's `expect`.
    private func run(_ file: String, count: Int, verify: (JSON.Object) throws -> JSON.Object) async throws {
        let cases = try Self.cases(file)
        #expect(cases.count >= count)
        for vector in cases {
            var fields = JSON.Object()
            let error = try await refusal { fields = try verify(vector) }
            fields["reason"] = error?.code.rawValue.json ?? .null
            try compare(fields, with: vector)
        }
    }

    private func compare(_ fields: JSON.Object, with vector: JSON.Object) throws {
        let (name, expected) = try (vector.require("name", .string), vector.require("expect", .object))
        for (field, value) in fields.members { #expect(expected[field] == value, "\(name): \(field)") }
    }

    /// Like `JSON.Object.init`, but nil becomes null, so that it is compared too.
    private func fields(_ pairs: KeyValuePairs<String, (any JSONRepresentable)?>) -> JSON.Object {
        pairs.reduce(into: JSON.Object()) { $0[$1.key] = $1.value?.json ?? .null }
    }

    @Test func appleAttestations() async throws {
        try await run("apple-attestations", count: 17) { vector in
            let app = try AppleApp(
                appID: vector.require("appId", .string),
                environment: .init(rawValue: vector.require("environment", .string)))
            let result = try AppAttestVerifier(apps: [app]).verify(
                attestation: vector.require("attestation", .bytes), keyID: vector.require("keyId", .bytes),
                clientDataHash: vector.require("clientDataHash", .bytes), at: vector.time)
            return fields([
                "environment": result.key.environment.rawValue, "counter": Int64(result.key.counter),
                "publicKey": result.key.publicKey.spki.base64, "bundleVersion": result.build.version,
                "validationCategory": result.build.distribution.map { Int64($0.rawValue) },
                "osVersion": result.osVersion, "platform": result.platform,
            ])
        }
    }

    @Test func appleAssertions() async throws {
        try await run("apple-assertions", count: 11) { vector in
            let key = try AppAttestKey(
                publicKey: PublicKey(spki: vector.require("publicKey", .bytes)),
                counter: UInt32(vector.require("previousCounter", .integer)), appID: vector.require("appId", .string),
                environment: .production)
            let result = try AppAttestVerifier(apps: [AppleApp(appID: key.appID)]).verify(
                assertion: vector.require("assertion", .bytes),
                clientDataHash: vector.require("clientDataHash", .bytes), key: key)
            return fields([
                "counter": Int64(result.counter), "bundleVersion": result.build.version,
                "validationCategory": result.build.distribution.map { Int64($0.rawValue) },
            ])
        }
    }

    @Test func androidChains() async throws {
        try await run("android-chains", count: 39) { vector in
            var app = try AndroidApp(
                packageName: vector.require("packageName", .string),
                certificateDigests: [[UInt8](hex: vector.require("signingCertificateSha256", .string))])
            app.policy.requiresStrongBox = vector["expect"]?["securityLevel"] == .string("strongbox")
            let list = try vector.optional("statusList", .object).map { try AndroidStatusList(json: $0.json) }
            let result = try AndroidKeyVerifier(apps: [app]).verify(
                chain: vector.require("chain", .list(of: .bytes)), challenge: vector.require("challenge", .bytes),
                statusList: list ?? AndroidStatusList(json: Vectors.json("attestation/android-status-list.json")),
                at: vector.time)
            return fields([
                "provisioning": result.isFactoryProvisioned ? "factory" : "remote",
                "publicKeySha256": result.publicKey?.spki.sha256.hex,
            ])
        }
    }

    @Test func androidKeyDescriptions() throws {
        for vector in try Self.cases("android-chains") {
            let key = try KeyDescription(of: Certificate(der: vector.require("chain", .list(of: .bytes))[0]))
            let found = fields([
                "attestationVersion": key.attestationVersion, "securityLevel": key.securityLevel.rawValue,
                "keySecurityLevel": key.keySecurityLevel.rawValue, "verifiedBootState": key.bootState?.rawValue,
                "deviceLocked": key.isDeviceLocked, "osVersion": key.osVersion, "osPatchLevel": key.osPatchLevel,
                "packageNames": key.packages.map(\.name).sorted(),
                "signingCertificateDigests": key.certificateDigests.map(\.hex).sorted(),
                "userAuthRequired": key.requiresUserAuthentication,
            ])
            try compare(found, with: vector)
        }
    }

    @Test func itWalletEncoding() throws {
        let vector = try #require(try Self.cases("io-wallet-wire").first)
        let same = try #require(
            try Self.cases("android-chains").first { $0["name"] == vector["expect"]?["sameChainAs"] })
        let decoded = try KeyAttestation(itWallet: vector.require("keyAttestation", .string))
        #expect(try decoded.chain == same.require("chain", .list(of: .bytes)))
    }
}
