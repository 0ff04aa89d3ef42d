import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyVerify

extension VerifyCommands {
    static let appAttest = Command(
        name: "app-attest", summary: "Verify an App Attest attestation or assertion, saved as base64.",
        operands: ["FILE"],
        options: [
            Option("app-id", "ID", summary: "The team ID, a dot and the bundle ID."),
            Option("client-data-hash", "BASE64", summary: "What the app gave to App Attest."),
            Option("key-id", "BASE64", summary: "For an attestation: the key's ID."),
            Option("environment", "NAME", summary: "For an attestation: production (the default) or development."),
            Option("public-key", "SPKI", summary: "For an assertion: the stored key, in base64."),
            Option("counter", "N", summary: "For an assertion: the stored counter. The default is 0."),
            rootOption("A root to trust besides Apple's. May be repeated."), timeOption, .json,
        ]
    ) { invocation in
        let environment = try invocation.value("environment", as: "production or development") { name in
            [AppleApp.Environment.production, .development].first { $0.rawValue == name }
        }
        let app = AppleApp(appID: try invocation.require("app-id"), environment: environment ?? .production)
        let verifier = AppAttestVerifier(apps: [app], extraRoots: try invocation.trustRoots())
        let (hash, time) = try (invocation.requireBase64("client-data-hash"), invocation.verificationTime())
        let key = try invocation.value("public-key", as: "a public key (SPKI) in base64") {
            try PublicKey(spki: PEM.decode($0, label: "PUBLIC KEY").first ?? [UInt8](anyBase64: $0))
        }
        let counter = try invocation.value("counter", as: "a whole number from 0 to \(UInt32.max)") { UInt32($0) }
        guard key != nil || invocation.has("key-id") else {
            throw UsageError("give --key-id for an attestation, or --public-key for an assertion")
        }

        var findings = Findings(members: ["counter", "environment"])
        try findings.report(for: invocation, malformed: .malformed) { findings, text in
            let bytes = try [UInt8](anyBase64: text)
            if try CBOR(decoding: bytes)["signature"] == nil {
                let keyID = try invocation.requireBase64("key-id")
                findings.describe(try verifier.verify(attestation: bytes, keyID: keyID, clientDataHash: hash, at: time))
            } else {
                guard let key else { throw UsageError("the file holds an assertion, which needs --public-key") }
                let stored = AppAttestKey(
                    publicKey: key, counter: counter ?? 0, appID: app.appID, environment: app.environment)
                findings.describe(try verifier.verify(assertion: bytes, clientDataHash: hash, key: stored))
            }
        }
    }
}

extension Findings {
    fileprivate mutating func describe(_ attestation: VerifiedAppAttestation) {
        describe("attestation", counter: attestation.key.counter, build: attestation.build)
        add("environment", "Environment", attestation.key.environment.rawValue)
        add("platform", "Platform", attestation.platform)
        add("os_version", "System version", attestation.osVersion)
        add("public_key", "Public key", attestation.key.publicKey.spki.base64URL)
    }

    fileprivate mutating func describe(_ assertion: VerifiedAppAssertion) {
        describe("assertion", counter: assertion.counter, build: assertion.build)
    }

    private mutating func describe(_ kind: String, counter: UInt32, build: AppBuild) {
        add("kind", "Kind", kind)
        add("counter", "Counter", Int64(counter))
        add(
            "validation_category", "Distribution", build.distribution.map { Int64($0.rawValue) },
            text: build.distribution?.description)
        add("bundle_version", "App version", build.version)
    }
}
