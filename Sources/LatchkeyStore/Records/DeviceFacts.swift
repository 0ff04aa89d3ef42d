import LatchkeyCoding

/// What a platform last proved about a device and its app. None of it identifies the device.
package struct DeviceFacts: Sendable, Equatable {
    /// Apple's whole version, such as 17.4, or Android's major one.
    package var osVersion: String?
    /// Apple's bundle version, or Android's version code.
    package var appVersion: String?

    // Android
    package var patchLevel: Int64?
    package var bootState: String?
    package var isBootloaderLocked: Bool?
    /// The SHA-256 of the app's signing certificate, in hexadecimal.
    package var certificateDigest: String?
    package var playVerdict: PlayVerdict?

    // Apple
    /// Only a Mac says.
    package var hasFullSecurity: Bool?
    package var environment: String?
    package var distribution: String?

    /// The codes of the rules of a report-only policy that the device breaks.
    package var violations: [String]?

    package init() {}
}

extension DeviceFacts: JSONColumn {
    init(json: JSON.Object) throws {
        osVersion = try json.optional("os_version", .string)
        appVersion = try json.optional("app_version", .string)
        patchLevel = try json.optional("patch_level", .integer)
        bootState = try json.optional("boot_state", .string)
        isBootloaderLocked = try json.optional("bootloader_locked", .bool)
        certificateDigest = try json.optional("certificate_sha256", .string)
        playVerdict = try json.optional("play_integrity", .object).map(PlayVerdict.init(json:))
        hasFullSecurity = try json.optional("full_security", .bool)
        environment = try json.optional("environment", .string)
        distribution = try json.optional("distribution", .string)
        violations = try json.optional("violations", .strings)
    }

    /// As they are stored, and as the APIs show them.
    package var object: JSON.Object {
        JSON.Object([
            "os_version": osVersion, "full_security": hasFullSecurity, "environment": environment,
            "patch_level": patchLevel, "boot_state": bootState, "bootloader_locked": isBootloaderLocked,
            "app_version": appVersion, "distribution": distribution, "certificate_sha256": certificateDigest,
            "play_integrity": playVerdict?.object, "violations": violations,
        ])
    }
}
