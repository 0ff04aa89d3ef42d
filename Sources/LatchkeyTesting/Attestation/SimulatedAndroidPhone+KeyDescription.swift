import LatchkeyCoding

extension SimulatedAndroidPhone.Traits {
    /// The certificate extension for a P-256 signing key. The numbers are the tags of Android's attestation schema.
    package func keyDescription(challenge: [UInt8]) -> DER {
        let package = DER.sequence([DER(.octetString, packageName.bytes), .number(appVersion)])
        let application = DER.sequence([.setOf([package]), .setOf([DER(.octetString, certificateDigest)])])
        let digest = DER(.octetString, [UInt8](repeating: 0x5A, count: 32))
        let rootOfTrust = DER.sequence([
            digest, .flag(isBootloaderLocked), DER(.enumerated, [isBootVerified ? 0 : 2]), digest,
        ])
        let hardware: [UInt32: DER?] = [
            1: .setOf([.number(2)]),  // purpose: sign
            2: .number(3),  // algorithm: EC
            10: .number(1),  // curve: P-256
            503: .null,  // noAuthRequired
            702: .number(0),  // origin: generated
            704: rootOfTrust, 705: .number(osVersion), 706: .number(patchLevel),
        ]
        let level: UInt8 = hasStrongBox ? 2 : 1
        let description = DER.sequence([
            .number(400), DER(.enumerated, [securityLevels?.attestation ?? level]),
            .number(400), DER(.enumerated, [securityLevels?.key ?? level]),
            DER(.octetString, challenge), DER(.octetString, []),
            Self.list([709: DER(.octetString, application.encoded)], overrides: softwareOverrides),
            Self.list(hardware, overrides: hardwareOverrides),
        ])
        return TestCertificate.makeExtension(.oid(1, 3, 6, 1, 4, 1, 11129, 2, 1, 17), description)
    }

    private static func list(_ entries: [UInt32: DER?], overrides: [UInt32: DER?]) -> DER {
        let merged = entries.merging(overrides) { $1 }.compactMapValues { $0 }
        return .sequence(merged.sorted { $0.key < $1.key }.map { .tagged($0.key, $0.value) })
    }
}
