import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyTesting
import LatchkeyVerify
import TestSupport
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

struct AppAttestTests {
    struct Exchange {
        let root: TestAttestationRoot
        let phone: SimulatedIPhone
        var app = AppleApp(appID: "TEAM.com.example", clientID: "ours")
        var trustsRoot = true
        var clientData: [UInt8] = [1]
        var keyID: [UInt8]?
        var days = 0.0
        var editKey: (inout AppAttestKey) -> Void = { _ in }

        init() throws {
            root = try TestAttestationRoot()
            phone = SimulatedIPhone(appID: app.appID, root: root, clock: TestClock())
        }

        func verifier() throws -> AppAttestVerifier {
            AppAttestVerifier(
                apps: [AppleApp(appID: "TEAM.com.other"), app],
                extraRoots: trustsRoot ? try root.issuer.roots : TrustRoots())
        }

        func attest() async throws -> VerifiedAppAttestation {
            let tag = try await phone.newHardwareKeyTag()
            let attestation = try await phone.attestHardwareKey(tag: tag, challenge: [1].sha256)
            return try verifier().verify(
                attestation: attestation.bytes, keyID: keyID ?? [UInt8](base64URL: tag),
                clientDataHash: clientData.sha256, at: testTime + days * 86_400)
        }

        func assert(with key: AppAttestKey) async throws -> VerifiedAppAssertion {
            let tag = key.publicKey.material.subjectPublicKey.sha256.base64URL
            let assertion = try await phone.sign([1], withHardwareKey: tag).assertion?.bytes ?? []
            var key = key
            editKey(&key)
            return try verifier().verify(assertion: assertion, clientDataHash: clientData.sha256, key: key)
        }
    }

    static let shared: [Spoiler<Exchange>] = [
        .init("sound", nil) { _ in },
        .init("app", .appMismatch) { $0.phone.traits.appID = "MAET.com.example" },
        .init("app no longer listed", .appMismatch) { $0.app.appID = "TEAM.com.new" },
        .init("environment", .environmentMismatch) { $0.app.environment = .development },
        .init("App Store", nil) { $0.app.policy.allowedDistributions = [.appStore] },
        .init("debug build", .distributionNotAllowed) {
            ($0.app.policy.allowedDistributions, $0.app.policy.allowsUnreportedBuild) = ([.appStore], true)
            $0.phone.traits.distributionCategory = 3
        },
        .init("distribution unreported", .distributionNotAllowed) {
            ($0.app.policy.allowedDistributions, $0.phone.traits.distributionCategory) = ([.appStore], nil)
        },
        .init("unreported but allowed", nil) {
            ($0.app.policy.allowedDistributions, $0.app.policy.minimumAppVersion) = ([.appStore], VersionNumber("2"))
            $0.app.policy.allowsUnreportedBuild = true
            ($0.phone.traits.distributionCategory, $0.phone.traits.bundleVersion) = (nil, nil)
        },
        .init("app version 1.10", nil) {
            ($0.app.policy.minimumAppVersion, $0.phone.traits.bundleVersion) = (VersionNumber("1.9"), "1.10")
        },
        .init("app version", .appVersionTooOld) { $0.app.policy.minimumAppVersion = VersionNumber("1.0.1") },
        .init("app version in words", .appVersionTooOld) {
            ($0.app.policy.minimumAppVersion, $0.phone.traits.bundleVersion) = (VersionNumber("1"), "beta")
        },
    ]

    static let attestation: [Spoiler<Exchange>] = [
        .init("development", nil) {
            ($0.app.environment, $0.phone.traits.usesDevelopmentEnvironment) = (.development, true)
        },
        .init("foreign root", .untrustedRoot) { $0.trustsRoot = false },
        .init("expired", .certificateExpired) { $0.days = 3 },
        .init("client data", .challengeMismatch) { $0.clientData = [2] },
        .init("key ID", .keyIDMismatch) { ($0.keyID, $0.phone.traits.credentialID) = ([1].sha256, [1].sha256) },
        .init("credential ID", .keyIDMismatch) { $0.phone.traits.credentialID = [1].sha256 },
        .init("counter", .counterNotZero) { $0.phone.traits.counter = 1 },
        .init("system just enough", nil) { $0.app.policy.minimumOSVersion = VersionNumber("27") },
        .init("system", .osVersionTooOld) { $0.app.policy.minimumOSVersion = VersionNumber("27.0.1") },
        .init("Mac with lowered security", .bootNotVerified) { $0.phone.traits.platform = "macosx" },
    ]

    static let assertion: [Spoiler<Exchange>] = [
        .init("client data", .badSignature) { $0.clientData = [2] },
        .init("another key", .badSignature) { exchange in
            let other = exchange.root.issuer.key.publicKey
            exchange.editKey = { $0.publicKey = other }
        },
        .init("another listed app", .appMismatch) { $0.phone.traits.appID = "TEAM.com.other" },
        .init("replay", .counterNotIncreased) { $0.editKey = { $0.counter = 1 } },
        .init("gap", nil) { $0.phone.traits.counter = .max },
    ]

    @Test(arguments: shared + attestation)
    func verifiesAttestations(spoiler: Spoiler<Exchange>) async throws {
        try await spoiler.run(on: Exchange()) { try await $0.attest() }
    }

    @Test(arguments: shared + assertion)
    func verifiesAssertions(spoiler: Spoiler<Exchange>) async throws {
        let exchange = try Exchange()
        let key = try await exchange.attest().key
        try await spoiler.run(on: exchange) { try await $0.assert(with: key) }
    }

    @Test func reportsEveryBrokenRule() async throws {
        var exchange = try Exchange()
        exchange.app.policy.isReportOnly = true
        (exchange.app.policy.minimumOSVersion, exchange.app.policy.allowedDistributions) = (VersionNumber("28"), [])
        let result = try await exchange.attest()
        #expect(result.violations.map(\.code) == [.osVersionTooOld, .distributionNotAllowed])
        #expect(result.app.clientID == "ours")
    }

    @Test(arguments: ["", "1.", "-1", "+1", "1.x", "99999999999999999999999"])
    func isNoVersion(text: String) { #expect(VersionNumber(text) == nil) }
}
