/// The command bytes of CTAP 2.1, section 6.
package enum CTAPCommand: UInt8, Sendable {
    case makeCredential = 0x01
    case getAssertion = 0x02
    case getInfo = 0x04
    case clientPIN = 0x06
    case reset = 0x07
    case getNextAssertion = 0x08
    case bioEnrollment = 0x09
    case credentialManagement = 0x0A
    case selection = 0x0B
    case largeBlobs = 0x0C
    case config = 0x0D
    case bioEnrollmentPreview = 0x40
    case credentialManagementPreview = 0x41

    /// What the token authenticates for `config` and `largeBlobs`, so that no other command's message looks the same.
    package func authenticatedMessage(_ parts: [UInt8]...) -> [UInt8] {
        [UInt8](repeating: 0xFF, count: 32) + [rawValue] + parts.joined()
    }
}
