import LatchkeyCoding

/// The subcommands of authenticatorClientPIN (CTAP 2.1, section 6.5.5).
package enum PINSubcommand: Int, Sendable {
    case pinRetries = 1
    case keyAgreement, setPIN, changePIN, legacyToken, tokenUsingBuiltIn, builtInRetries
    case tokenUsingPIN = 9

    var ctap: CBOR { .quantity(rawValue) }
}

extension SecurityKey {
    /// How many wrong PINs the key takes before it blocks.
    public func pinAttemptsLeft() async throws -> Int {
        try await takingTurn { try await ask(.pinRetries).field(3, \.quantity) }
    }

    /// How many failures of its own check, such as a fingerprint, the key takes before it wants the PIN.
    public func builtInAttemptsLeft() async throws -> Int {
        try await takingTurn { try await ask(.builtInRetries).field(5, \.quantity) }
    }

    /// Sets the first PIN: at least `info.minimumPINLength` characters, and at most 63 bytes. Only a reset removes it.
    public func setPIN(_ pin: String) async throws {
        try await takingTurn {
            guard info.options["clientPin"] != nil else { throw SecurityKeyError.lacks("a PIN") }
            guard !info.hasPIN else {
                throw SecurityKeyError(.invalidRequest, "this security key has a PIN already; change it instead")
            }
            let padded = try PIN(pin).padded(minimumLength: info.minimumPINLength)
            let (secret, own) = try await agree()
            let encrypted = try secret.encrypt(padded)
            try await ask(.setPIN, [3: own, 4: .bytes(secret.authenticate(encrypted)), 5: .bytes(encrypted)])
            pinDidChange()
        }
    }

    /// Changes the PIN. The user must then be verified again.
    public func changePIN(from current: String, to new: String) async throws {
        try await takingTurn {
            let padded = try PIN(new).padded(minimumLength: info.minimumPINLength)
            try await attempt(PIN(current)) { secret, own, proof in
                let encrypted = try secret.encrypt(padded)
                let authentication = CBOR.bytes(secret.authenticate(encrypted + proof))
                try await ask(.changePIN, [3: own, 4: authentication, 5: .bytes(encrypted), 6: .bytes(proof)])
            }
            pinDidChange()
        }
    }

    /// Trades the PIN, which is not kept, for a token that later requests carry by themselves.
    ///
    /// On a CTAP 2.1 key, making a credential or an assertion with a touch uses the token up.
    public func verifyPIN(_ pin: String, for permissions: Permissions, rpID: String? = nil) async throws {
        try await takingTurn {
            try requireUsablePIN()
            let scope = try scope(permissions, rpID)
            try await attempt(PIN(pin)) { secret, own, proof in
                let subcommand = info.hasScopedTokens ? PINSubcommand.tokenUsingPIN : .legacyToken
                let reply = try await ask(subcommand, [3: own, 6: .bytes(proof), 9: scope[9], 10: scope[10]])
                try keepToken(from: reply, secret, permissions, rpID)
            }
        }
    }

    /// Earns the same token as `verifyPIN` by the key's own check, such as a fingerprint. It needs CTAP 2.1.
    public func verifyBuiltIn(for permissions: Permissions, rpID: String? = nil) async throws {
        try await takingTurn {
            guard info.hasBuiltInVerification, info.hasScopedTokens else {
                throw SecurityKeyError(.unsupported, "this security key is not set up to verify its user by itself")
            }
            let scope = try scope(permissions, rpID)
            forgetVerification()
            let (secret, own) = try await agree()
            let reply = try await ask(.tokenUsingBuiltIn, [3: own, 9: scope[9], 10: scope[10]])
            try keepToken(from: reply, secret, permissions, rpID)
        }
    }

    func requireUsablePIN() throws {
        guard info.mustChangePIN else { return }
        throw SecurityKeyError(.pinChangeRequired, "this security key wants its PIN changed before it is used")
    }

    /// A fresh shared secret, and the public key from which the key derives it too.
    func agree() async throws -> (secret: PINSecret, own: CBOR) {
        let peer = try await ask(.keyAgreement).field(1, \.asMap)
        let own = try settings.agreementKey()
        var secret = try PINSecret(pinProtocol(), own: own, peer: peer)
        secret.random = settings.random
        return (secret, own.keyAgreement)
    }

    private func pinProtocol() throws -> PINProtocol {
        if let chosen = settings.pinProtocol { return chosen }
        if info.pinProtocols.contains(2) { return .two }
        guard info.pinProtocols.isEmpty || info.pinProtocols.contains(1) else {
            throw SecurityKeyError.lacks("PIN protocol 1 or 2")
        }
        return .one
    }

    @discardableResult
    private func ask(_ subcommand: PINSubcommand, _ members: CBOR = [:]) async throws -> CBOR {
        var request = members.map ?? [:]
        request[1] = try pinProtocol().ctap
        request[2] = subcommand.ctap
        return try await send(.clientPIN, .map(request), waitsForUser: subcommand == .tokenUsingBuiltIn)
    }

    /// The one way in which a PIN reaches the key. `request` gets the encrypted hash that proves it.
    private func attempt(_ pin: PIN, _ request: (PINSecret, _ own: CBOR, _ proof: [UInt8]) async throws -> Void)
        async throws
    {
        guard info.options["clientPin"] != nil else { throw SecurityKeyError.lacks("a PIN") }
        guard info.hasPIN else { throw CTAPStatus.pinNotSet.error }
        forgetVerification()
        var status: UInt8?
        if pin.isPossible, !settings.rejectedPINs.contains(pin) {
            let (secret, own) = try await agree()
            do {
                return try await request(secret, own, secret.encrypt(pin.hash))
            } catch let error as SecurityKeyError where error.has(.pinInvalid) {
                status = error.status
            }
        }
        settings.rejectedPINs.insert(pin)
        var error = SecurityKeyError.wrongPIN(attemptsLeft: try? await ask(.pinRetries).field(3, \.quantity))
        error.status = status
        throw error
    }

    private func scope(_ permissions: Permissions, _ rpID: String?) throws -> CBOR {
        guard !permissions.isEmpty, rpID != nil || permissions.isDisjoint(with: [.makeCredential, .getAssertion]) else {
            throw SecurityKeyError(.invalidRequest, "name a permission, and an RP ID to make or use a credential")
        }
        return info.hasScopedTokens ? [9: .integer(Int64(permissions.rawValue)), 10: rpID.map(CBOR.text)] : [:]
    }

    private func keepToken(from reply: CBOR, _ secret: PINSecret, _ permissions: Permissions, _ rpID: String?) throws {
        let bytes = try secret.decrypt(reply.field(2, \.bytes))
        guard secret.pinProtocol == .one || bytes.count == 32 else {
            throw SecurityKeyError.malformed("the token has the wrong length")
        }
        let isScoped = info.hasScopedTokens
        let token = PINToken(
            pinProtocol: secret.pinProtocol, bytes: bytes,
            permissions: isScoped ? permissions : Permissions(rawValue: .max), rpID: isScoped ? rpID : nil)
        session.withLock { $0.token = token }
        // `close()` does not wait for its turn.
        if state == .disconnected { forgetVerification() }
    }

    private func pinDidChange() {
        settings.rejectedPINs.removeAll()
        session.withLock {
            $0.token = nil
            $0.info.options["clientPin"] = true
            $0.info.mustChangePIN = false
        }
    }
}

extension SecurityKeyError {
    static func wrongPIN(attemptsLeft: Int?) -> Self {
        let count = attemptsLeft.map { $0 == 1 ? "; 1 attempt is left" : "; \($0) attempts are left" } ?? ""
        var error = attemptsLeft == 0 ? CTAPStatus.pinBlocked.error : Self(.pinInvalid, "the PIN is wrong" + count)
        error.attemptsLeft = attemptsLeft
        return error
    }
}
