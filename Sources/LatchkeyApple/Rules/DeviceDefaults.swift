import LatchkeyCoding
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The choices behind `LatchkeyClient(issuer:clientID:)`.
enum DeviceDefaults {
    /// Software keys are for trying the SDK out, so they need both the Simulator and a server on the same machine.
    static func usesSoftwareKeys(issuer: URL, isSimulator: Bool, hasSecureEnclave: Bool) throws -> Bool {
        if isSimulator {
            guard (try? URI(issuer.absoluteString))?.isLoopback == true else {
                throw DeviceError(
                    .unsupported, "the Simulator has no secure hardware; use a loopback issuer, or a device")
            }
            return true
        }
        guard hasSecureEnclave else { throw DeviceError(.unsupported, "this device has no Secure Enclave") }
        return false
    }

    /// A bundle ID is a domain name in reverse, as RFC 8252 wants a private scheme to be.
    static func redirect(bundleID: String?) -> URL? {
        bundleID.flatMap { $0.contains(".") ? URL(string: $0.asciiLowercased + ":/done") : nil }
    }

    /// Keeps one client's Keychain items apart from another's.
    static func keychainService(issuer: URL, clientID: String) -> String {
        "latchkey." + [issuer.absoluteString, clientID].json.serialized.sha256.prefix(16).hex
    }
}
