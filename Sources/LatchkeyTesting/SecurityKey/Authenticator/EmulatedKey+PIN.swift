import LatchkeyCoding
import LatchkeyCrypto
import LatchkeySecurityKey

// Section 6.5.
extension EmulatedKey {
    struct PINState: Sendable {
        static let attempts = 8

        var stored: (length: Int, hash: [UInt8])?
        var attemptsLeft = attempts
        /// Wrong PINs in a row since the power came on.
        var mismatches = 0
        var mustChange = false
        var agreementKey: PrivateKey
        var token: Token?

        init() throws {
            agreementKey = try PrivateKey(generating: .p256)
        }
    }

    struct Token: Sendable {
        let bytes = Random.bytes(32)
        let pinProtocol: PINProtocol
        var permissions: SecurityKey.Permissions
        var rpIDHash: [UInt8]?
    }

    mutating func clientPIN(_ request: CBOR) throws -> CBOR? {
        switch try PINSubcommand(rawValue: request.field(2, \.quantity)) {
        case .pinRetries:
            return [3: .quantity(pin.attemptsLeft), 4: .flag(speaksCTAP21 && pin.mismatches >= 3)]
        case .builtInRetries where model == .fingerprint:
            return [5: .quantity(sensor.attemptsLeft)]
        case .keyAgreement:
            _ = try pinProtocol(request.field(1, \.quantity))
            return [1: pin.agreementKey.keyAgreement]
        case .setPIN:
            let (secret, encrypted) = try (sharedSecret(request), request.field(5, \.bytes))
            guard pin.stored == nil else { throw CTAPStatus.pinAuthInvalid }
            try Self.check(request.field(4, \.bytes), equals: secret.authenticate(encrypted))
            try storePIN(secret.decrypt(encrypted))
        case .changePIN:
            let (secret, encrypted, proof) = try (
                sharedSecret(request), request.field(5, \.bytes), request.field(6, \.bytes)
            )
            try Self.check(request.field(4, \.bytes), equals: secret.authenticate(encrypted + proof))
            try checkPIN(proof, secret)
            try storePIN(secret.decrypt(encrypted))
        case .legacyToken:
            guard request[9] == nil, request[10] == nil else { throw CTAPStatus.invalidParameter }
            let secret = try sharedSecret(request)
            try checkPIN(request.field(6, \.bytes), secret)
            guard !pin.mustChange else { throw CTAPStatus.pinInvalid }
            return try issueToken(
                secret, speaksCTAP21 ? [.makeCredential, .getAssertion] : .init(rawValue: .max), request)
        case .tokenUsingPIN where speaksCTAP21:
            let (secret, permissions) = try (sharedSecret(request), permissions(request))
            try checkPIN(request.field(6, \.bytes), secret)
            guard !pin.mustChange else { throw CTAPStatus.pinPolicyViolation }
            return try issueToken(secret, permissions, request)
        case .tokenUsingBuiltIn where model == .fingerprint:
            let (secret, permissions) = try (sharedSecret(request), permissions(request))
            guard !sensor.fingers.isEmpty else { throw CTAPStatus.notAllowed }
            try matchFinger()
            return try issueToken(secret, permissions, request)
        default:
            throw CTAPStatus.invalidSubcommand
        }
        return nil
    }

    /// Checks the pinUvAuthParam of a request, and that the token may be used for this.
    ///
    /// A token that was issued without an RP ID is bound to the first that makes or uses a credential.
    mutating func authorize(
        _ permission: SecurityKey.Permissions, proof: CBOR?, protocolNumber: CBOR?, message: [UInt8],
        rpIDHash: [UInt8]? = nil
    ) throws {
        guard let proof = proof?.bytes else { throw CTAPStatus.tokenRequired }
        guard let number = protocolNumber?.quantity else { throw CTAPStatus.missingParameter }
        let pinProtocol = try pinProtocol(number)
        guard let token = pin.token, token.pinProtocol == pinProtocol, token.permissions.contains(permission) else {
            throw CTAPStatus.pinAuthInvalid
        }
        try Self.check(proof, equals: pinProtocol.authenticate(message, key: token.bytes))
        let usesCredential = permission == .makeCredential || permission == .getAssertion
        guard speaksCTAP21, usesCredential || permission == .manageCredentials else { return }
        guard token.rpIDHash == nil || token.rpIDHash == rpIDHash else { throw CTAPStatus.pinAuthInvalid }
        if usesCredential { pin.token?.rpIDHash = rpIDHash }
    }

    func pinProtocol(_ number: Int) throws -> PINProtocol {
        guard let chosen = PINProtocol(rawValue: number), speaksCTAP21 || chosen == .one else {
            throw CTAPStatus.invalidParameter
        }
        return chosen
    }

    static func check(_ proof: [UInt8], equals expected: [UInt8]) throws {
        guard proof.isSameSecret(as: expected) else { throw CTAPStatus.pinAuthInvalid }
    }

    private func sharedSecret(_ request: CBOR) throws -> PINSecret {
        try PINSecret(pinProtocol(request.field(1, \.quantity)), own: pin.agreementKey, peer: request.field(3, \.asMap))
    }

    private func permissions(_ request: CBOR) throws -> SecurityKey.Permissions {
        let permissions = SecurityKey.Permissions(rawValue: UInt8(try request.field(9, \.quantity) & 0x3F))
        guard !permissions.isEmpty else { throw CTAPStatus.invalidParameter }
        guard model == .fingerprint || !permissions.contains(.manageFingerprints) else {
            throw CTAPStatus.unauthorizedPermission
        }
        return permissions
    }

    private mutating func checkPIN(_ proof: [UInt8], _ secret: PINSecret) throws {
        guard let stored = pin.stored else { throw CTAPStatus.pinNotSet }
        guard pin.attemptsLeft > 0 else { throw CTAPStatus.pinBlocked }
        guard pin.mismatches < 3 else { throw CTAPStatus.pinAuthBlocked }
        guard (try? secret.decrypt(proof))?.isSameSecret(as: stored.hash) == true else {
            pin.attemptsLeft -= 1
            pin.mismatches += 1
            pin.agreementKey = try PrivateKey(generating: .p256)
            throw pin.attemptsLeft == 0 ? CTAPStatus.pinBlocked : pin.mismatches == 3 ? .pinAuthBlocked : .pinInvalid
        }
        (pin.attemptsLeft, pin.mismatches, sensor.attemptsLeft) = (PINState.attempts, 0, Sensor.attempts)
    }

    private mutating func storePIN(_ padded: [UInt8]) throws {
        guard padded.count == 64 else { throw CTAPStatus.invalidParameter }
        let bytes = Array(padded.reversed().drop { $0 == 0 }.reversed())
        let hash = Array(bytes.sha256.prefix(16))
        guard bytes.count <= PIN.maximumByteCount, let length = String(strictUTF8: bytes)?.unicodeScalars.count,
            length >= settings.minimumPINLength, !pin.mustChange || hash != pin.stored?.hash
        else { throw CTAPStatus.pinPolicyViolation }
        (pin.stored, pin.mustChange, pin.token) = ((length, hash), false, nil)
    }

    private mutating func issueToken(_ secret: PINSecret, _ permissions: SecurityKey.Permissions, _ request: CBOR)
        throws
        -> CBOR
    {
        let rpID = try request.optionalField(10, \.text)
        let token = Token(pinProtocol: secret.pinProtocol, permissions: permissions, rpIDHash: rpID?.bytes.sha256)
        pin.token = token
        return [2: .bytes(try secret.encrypt(token.bytes))]
    }
}
