import LatchkeyCoding
import LatchkeySecurityKey

// Section 6.11.
extension EmulatedKey {
    struct Settings: Sendable {
        static let maximumRPIDCount = 4

        var alwaysVerifies = false
        /// The key lists no RP ID for it, so its attestation stays the usual one.
        var allowsEnterpriseAttestation = false
        var minimumPINLength = 4
        var rpIDsToldLength: [String] = []
    }

    mutating func configure(_ request: CBOR) throws {
        let number = try UInt8(exactly: request.field(1, \.quantity))
        guard let subcommand = number.flatMap(ConfigSubcommand.init) else { throw CTAPStatus.invalidSubcommand }
        // Without a PIN there is no token, and always verifying could otherwise never be switched off.
        if isProtected || (settings.alwaysVerifies && subcommand != .toggleAlwaysVerify) {
            let message = CTAPCommand.config.authenticatedMessage([subcommand.rawValue], request[2]?.encoded ?? [])
            try authorize(.configure, proof: request[4], protocolNumber: request[3], message: message)
        }
        switch subcommand {
        case .enableEnterpriseAttestation: settings.allowsEnterpriseAttestation = true
        case .toggleAlwaysVerify: settings.alwaysVerifies.toggle()
        case .setMinimumPINLength: try setMinimumPINLength(request.optionalField(2, \.asMap) ?? [:])
        }
    }

    private mutating func setMinimumPINLength(_ parameters: CBOR) throws {
        let length = try parameters.optionalField(1, \.quantity) ?? settings.minimumPINLength
        let rpIDs = try parameters.optionalField(2, \.texts) ?? settings.rpIDsToldLength
        let forcesChange = try parameters.optionalField(3, \.bool) == true
        guard length >= settings.minimumPINLength, length <= PIN.maximumByteCount else {
            throw CTAPStatus.pinPolicyViolation
        }
        guard !forcesChange || pin.stored != nil else { throw CTAPStatus.pinNotSet }
        guard rpIDs.count <= Settings.maximumRPIDCount else { throw CTAPStatus.keyStoreFull }
        (settings.minimumPINLength, settings.rpIDsToldLength) = (length, rpIDs)
        if forcesChange || pin.stored?.length ?? length < length { (pin.mustChange, pin.token) = (true, nil) }
    }
}
