import LatchkeyCoding

/// What Android's keystore says about a key, its app and its device.
///
/// Only these facts are read. IMEIs, serial numbers and the unique ID are left behind.
package struct KeyDescription: Sendable {
    /// Where a key is kept.
    package struct SecurityLevel: RawRepresentable, Sendable, Hashable {
        package let rawValue: String

        package init(rawValue: String) {
            self.rawValue = rawValue
        }

        package static let software = Self(rawValue: "software")
        package static let tee = Self(rawValue: "tee")
        package static let strongBox = Self(rawValue: "strongbox")
    }

    /// What the bootloader found.
    package struct BootState: RawRepresentable, Sendable, Hashable {
        package let rawValue: String

        package init(rawValue: String) {
            self.rawValue = rawValue
        }

        package static let verified = Self(rawValue: "verified")
        /// A system signed with a key that the device's owner installed.
        package static let selfSigned = Self(rawValue: "self_signed")
        package static let unverified = Self(rawValue: "unverified")
        package static let failed = Self(rawValue: "failed")
    }

    /// An installed package. Apps that share a user ID share their keys, so there may be several.
    package struct Package: Sendable {
        package let name: String
        package let version: Int64?
    }

    package let attestationVersion: Int64
    /// Of the code that made the attestation.
    package let securityLevel: SecurityLevel
    /// Of the code that holds the key.
    package let keySecurityLevel: SecurityLevel
    package let bootState: BootState?
    package let isDeviceLocked: Bool?
    /// 140000 is Android 14.
    package let osVersion: Int64?
    /// Year and month, as in 202601.
    package let osPatchLevel: Int64?
    package let packages: [Package]
    /// SHA-256 digests of the app's signing certificates.
    package let certificateDigests: [[UInt8]]
    /// Whether the secure hardware lets the key sign only after the user has authenticated.
    package let requiresUserAuthentication: Bool
    /// Present only if the app asked for the device's properties to be attested.
    package let manufacturer: String?
    /// Present only if the app asked for the device's properties to be attested.
    package let model: String?

    let challenge: [UInt8]
    let isGeneratedInHardware: Bool
    let isImported: Bool
    let isForAllApplications: Bool
    /// Nil when no purpose is stated.
    let canSign: Bool?

    var isInSecureHardware: Bool {
        securityLevel != .software && keySecurityLevel == securityLevel && isGeneratedInHardware
    }

    var isBootVerified: Bool { isDeviceLocked == true && bootState == .verified }

    /// Reads the leaf's extension, and verifies nothing.
    package init(of leaf: Certificate) throws {
        let value = try leaf[extension: .androidKeyDescription].required("the first certificate's key description")
            .value
        let parts = try DER(decoding: value).children(atLeast: 8)
        attestationVersion = try parts[0].integer()
        securityLevel = try parts[1].choice(of: [.software, .tee, .strongBox])
        keySecurityLevel = try parts[3].choice(of: [.software, .tee, .strongBox])
        challenge = try parts[4].content(.octetString)
        let (software, hardware) = try (AuthorizationList(parts[6]), AuthorizationList(parts[7]))
        let both = [hardware, software]

        // The system could write anything into the software list, so the device's state is not taken from there.
        let rootOfTrust = try hardware.value(.rootOfTrust)?.children(atLeast: 3)
        isDeviceLocked = try rootOfTrust?[1].boolean()
        bootState = try rootOfTrust?[2].choice(of: [.verified, .selfSigned, .unverified, .failed])
        osVersion = try hardware.value(.osVersion)?.integer()
        // Some devices add the day, which would make any level look recent.
        osPatchLevel = try hardware.value(.osPatchLevel).map { try $0.integer() }.map { $0 > 999_999 ? $0 / 100 : $0 }
        (manufacturer, model) = (hardware.text(.manufacturer), hardware.text(.model))
        requiresUserAuthentication = hardware.has(.userAuthType) && !hardware.has(.noAuthRequired)

        isGeneratedInHardware = try hardware.value(.origin)?.integer() == 0
        isImported = try both.contains { try $0.value(.origin)?.integer() ?? 0 != 0 }
        isForAllApplications = both.contains { $0.has(.allApplications) }
        let purposes = try both.compactMap { try $0.value(.purpose)?.children(.set) }
        canSign = try purposes.isEmpty ? nil : purposes.joined().contains { try $0.integer() == 2 }

        let application = try (software.value(.application) ?? hardware.value(.application)).map {
            try DER(decoding: $0.content(.octetString)).children(atLeast: 2)
        }
        packages = try (application?[0].children(.set) ?? []).map {
            let parts = try $0.children(atLeast: 2)
            let name = try String(certificateText: parts[0].content(.octetString))
            return Package(name: name, version: try? parts[1].integer())
        }
        certificateDigests = try (application?[1].children(.set) ?? []).map { try $0.content(.octetString) }
    }
}

extension DER {
    fileprivate func choice<Value>(of values: [Value]) throws -> Value {
        guard let index = Int(exactly: try integer(.enumerated)), values.indices.contains(index) else {
            throw MalformedInput("the key description has an unknown security level or boot state")
        }
        return values[index]
    }
}
