import LatchkeyCoding

/// A status byte of CTAP 2.1, section 8.2.
package struct CTAPStatus: Error, Hashable {
    package let byte: UInt8

    package init(_ byte: UInt8) {
        self.byte = byte
    }

    package static let success = Self(0x00)
    package static let invalidCommand = Self(0x01)
    package static let invalidParameter = Self(0x02)
    package static let invalidLength = Self(0x03)
    package static let invalidSequence = Self(0x04)
    package static let timeout = Self(0x05)
    package static let channelBusy = Self(0x06)
    package static let invalidChannel = Self(0x0B)
    package static let unexpectedType = Self(0x11)
    package static let invalidCBOR = Self(0x12)
    package static let missingParameter = Self(0x14)
    package static let limitExceeded = Self(0x15)
    package static let fingerprintsFull = Self(0x17)
    package static let largeBlobsFull = Self(0x18)
    package static let credentialExcluded = Self(0x19)
    package static let invalidCredential = Self(0x22)
    package static let unsupportedAlgorithm = Self(0x26)
    package static let operationDenied = Self(0x27)
    package static let keyStoreFull = Self(0x28)
    package static let unsupportedOption = Self(0x2B)
    package static let invalidOption = Self(0x2C)
    package static let cancelled = Self(0x2D)
    package static let noCredentials = Self(0x2E)
    package static let userActionTimeout = Self(0x2F)
    package static let notAllowed = Self(0x30)
    package static let pinInvalid = Self(0x31)
    package static let pinBlocked = Self(0x32)
    package static let pinAuthInvalid = Self(0x33)
    package static let pinAuthBlocked = Self(0x34)
    package static let pinNotSet = Self(0x35)
    package static let tokenRequired = Self(0x36)
    package static let pinPolicyViolation = Self(0x37)
    package static let tokenExpired = Self(0x38)
    package static let requestTooLarge = Self(0x39)
    package static let actionTimeout = Self(0x3A)
    package static let uvBlocked = Self(0x3C)
    package static let integrityFailure = Self(0x3D)
    package static let invalidSubcommand = Self(0x3E)
    package static let uvInvalid = Self(0x3F)
    package static let unauthorizedPermission = Self(0x40)
    package static let other = Self(0x7F)

    var error: SecurityKeyError {
        let (code, reason) = meaning
        var error = SecurityKeyError(code, reason)
        error.status = byte
        return error
    }

    private var meaning: (SecurityKeyError.Code, String) {
        switch self {
        case .invalidCommand, .invalidSubcommand, .unsupportedOption, .unauthorizedPermission:
            (.unsupported, "this security key does not support the request")
        case .unsupportedAlgorithm: (.unsupported, "this security key supports none of the algorithms asked for")
        case .fingerprintsFull, .largeBlobsFull, .keyStoreFull:
            (.storageFull, "the security key is full; delete something from it first")
        case .credentialExcluded: (.alreadyRegistered, "this security key is already registered for the account")
        case .operationDenied, .cancelled: (.declined, "the request was declined on the security key")
        case .noCredentials, .invalidCredential: (.noCredentials, "this security key has no such credential")
        case .timeout, .userActionTimeout, .actionTimeout: (.timedOut, "the security key was not touched in time")
        case .pinInvalid: (.pinInvalid, "the PIN is wrong")
        case .pinBlocked:
            (
                .pinBlocked,
                "the PIN is blocked after too many wrong attempts; sign in another way, then reset the security key, "
                    + "which erases its credentials, and register it again"
            )
        case .pinAuthBlocked:
            (.pinSuspended, "too many wrong PINs in a row; remove the security key, connect it again and retry")
        case .pinNotSet: (.pinNotSet, "this security key has no PIN yet; set one first")
        case .tokenRequired, .pinAuthInvalid, .tokenExpired: (.pinRequired, "the security key needs its PIN")
        case .pinPolicyViolation: (.pinPolicy, "the security key does not accept this PIN; choose a stronger one")
        case .uvInvalid: (.verificationFailed, "the security key did not recognise its user")
        case .uvBlocked: (.verificationBlocked, "the security key's own check is blocked; use its PIN")
        default: (.refused, "the security key refused the request with status 0x\([byte].hex)")
        }
    }
}

extension SecurityKeyError {
    func has(_ candidates: CTAPStatus...) -> Bool { candidates.contains { $0.byte == status } }
}
