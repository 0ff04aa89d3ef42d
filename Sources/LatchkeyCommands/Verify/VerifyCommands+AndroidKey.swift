import LatchkeyCoding
import LatchkeyCore
import LatchkeyVerify

extension VerifyCommands {
    static let androidKey = Command(
        name: "android-key",
        summary: "Verify an Android Key Attestation chain, saved as PEM or a JSON array of base64.",
        operands: ["FILE"],
        options: [
            Option("challenge", "BASE64", summary: "The challenge that the key was made with."),
            Option("package", "NAME", summary: "The app's package name."),
            Option("certificate-sha256", "HEX", summary: "The digest of the app's signing certificate."),
            Option("status-list", "FILE", summary: "Google's status list. Without it, revocation is not checked."),
            Option(
                "allow-unverified-boot", summary: "Accept an unlocked bootloader, or a system that is not the maker's."),
            rootOption("A root to trust besides Google's. May be repeated."), timeOption, .json,
        ]
    ) { invocation in
        // keytool and the Play Console put colons between the bytes.
        let digest = try? [UInt8](hex: invocation.require("certificate-sha256").trimmed.filter { $0 != ":" })
        guard let digest, digest.count == 32 else {
            throw UsageError("--certificate-sha256 needs 64 hexadecimal digits")
        }
        var app = AndroidApp(packageName: try invocation.require("package"), certificateDigests: [digest])
        app.policy.requiresVerifiedBoot = !invocation.has("allow-unverified-boot")
        let verifier = AndroidKeyVerifier(apps: [app], extraRoots: try invocation.trustRoots())
        let (challenge, time) = try (invocation.requireBase64("challenge"), invocation.verificationTime())
        let statusList = try invocation.value("status-list").map(readStatusList)

        var findings = Findings(members: ["security_level", "verified_boot_state", "os_patch_level"])
        try findings.report(for: invocation, malformed: .malformed) { findings, text in
            let chain = try readChain(text)
            if let key = try? KeyDescription(of: Certificate(der: chain.first ?? [])) { findings.describe(key) }
            let key = try verifier.verify(
                chain: chain, challenge: challenge, statusList: statusList ?? .init(), at: time)
            findings.add("provisioning", "Attestation key", key.isFactoryProvisioned ? "factory" : "remote")
            findings.add("serials", "Issuers' serials", key.serials, text: key.serials.joined(separator: ", "))
            findings.add("revocation_checked", "Revocation checked", statusList != nil)
            findings.add("public_key", "Public key", key.publicKey?.spki.base64URL)
        }
    }

    private static func readStatusList(_ path: String) throws -> AndroidStatusList {
        let text = try TextFile.read(path)
        do {
            return try AndroidStatusList(json: JSON(parsingRelaxed: text))
        } catch {
            throw CommandFailure("cannot use \(path) as a status list: \(error)")
        }
    }

    private static func readChain(_ text: String) throws -> [[UInt8]] {
        let attestation =
            try ["[", "//", "/*"].contains(where: text.trimmed.hasPrefix)
            ? KeyAttestation(json: JSON(parsingRelaxed: text))
            : (try? KeyAttestation(itWallet: text)) ?? .androidChain(PEM.decode(text, label: "CERTIFICATE"))
        guard case .androidChain(let chain) = attestation.content, !chain.isEmpty else {
            throw MalformedInput("the file must hold PEM certificates, or a JSON array of certificates in base64")
        }
        return chain
    }
}

extension Findings {
    fileprivate mutating func describe(_ key: KeyDescription) {
        add("manufacturer", "Manufacturer", key.manufacturer)
        add("model", "Model", key.model)
        add("security_level", "Security level", key.securityLevel.rawValue)
        add("verified_boot_state", "Boot state", key.bootState?.rawValue)
        add("device_locked", "Bootloader locked", key.isDeviceLocked)
        add(
            "os_version", "Android version", key.osVersion,
            text: key.osVersion.map { "\($0 / 10000).\($0 / 100 % 100)" })
        add("os_patch_level", "Patch level", key.osPatchLevel)
        let (names, digests) = (key.packages.map(\.name), key.certificateDigests.map(\.hex))
        add("package_names", "Package", names, text: names.joined(separator: ", "))
        add("certificate_sha256", "Signing certificate", digests, text: digests.joined(separator: ", "))
        add("user_auth_required", "Key needs the user", key.requiresUserAuthentication)
    }
}
