import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeySecurityKey

extension EmulatedKey {
    /// Section 6.2.2.
    mutating func getAssertion(_ request: CBOR) throws -> CBOR {
        let rpIDHash = try request.field(1, \.text).bytes.sha256
        let hash = try request.field(2, \.bytes)
        let options = try request.optionalField(5, \.asMap) ?? [:]
        let extensions = try knownExtensions(request, 4)
        try refuseProbe(request[6])
        let needsTouch = try options.optionalField("up", \.bool) ?? true
        guard options["rk"] == nil, needsTouch || extensions["hmac-secret"] == nil else {
            throw CTAPStatus.unsupportedOption
        }
        let isVerified = try verifyUser(
            .getAssertion, options: options, proof: request[6], protocolNumber: request[7], hash: hash,
            rpIDHash: rpIDHash, isRequired: settings.alwaysVerifies && needsTouch)
        let allowed = try listed(request[3], rpIDHash: rpIDHash, isVerified: isVerified)
        let found = discoverable.filter { $0.rpIDHash == rpIDHash && (isVerified || $0.protection == 1) }
        let signers = allowed.map { Array($0.prefix(1)) } ?? found.reversed()
        guard !signers.isEmpty else { throw CTAPStatus.noCredentials }
        if needsTouch { try confirmPresence() }

        var flags: AuthenticatorData.Flags = needsTouch ? .userPresent : []
        if isVerified { flags.insert(.userVerified) }
        let replies = try signers.map { credential -> CBOR in
            let outputs: CBOR = [
                "hmac-secret": try secrets(extensions["hmac-secret"], credential, isVerified: isVerified),
                "credBlob": extensions["credBlob"] == .bool(true) ? .bytes(credential.blob) : nil,
            ]
            let data = AuthenticatorData(
                rpIDHash: rpIDHash, flags: flags, signCount: nextSignCount(), extensions: outputs.unlessEmpty
            ).encoded
            return [
                1: .descriptor(credential.id), 2: .bytes(data), 3: .bytes(try credential.signature(of: data + hash)),
                4: credential.user.map { isVerified ? $0.ctap : ["id": .bytes($0.id)] },
                7: extensions["largeBlobKey"] == .bool(true) ? credential.largeBlobKey.map(CBOR.bytes) : nil,
            ]
        }
        return try begin(Series(command: .getAssertion, replies: replies[...]), totalKey: replies.count > 1 ? 5 : nil)
    }

    /// Section 12.5.
    private func secrets(_ input: CBOR?, _ credential: Credential, isVerified: Bool) throws -> CBOR? {
        guard let input, let keys = credential.secrets else { return nil }
        let secret = try PINSecret(
            pinProtocol(input.optionalField(4, \.quantity) ?? 1), own: pin.agreementKey, peer: input.field(1, \.asMap))
        let encrypted = try input.field(2, \.bytes)
        try Self.check(input.field(3, \.bytes), equals: secret.authenticate(encrypted))
        let salts = try secret.decrypt(encrypted)
        guard salts.count == 32 || salts.count == 64 else { throw CTAPStatus.invalidLength }
        let output = stride(from: 0, to: salts.count, by: 32).flatMap {
            Hash.sha256.hmac(Array(salts[$0..<$0 + 32]), key: isVerified ? keys.verified : keys.unverified)
        }
        return .bytes(try secret.encrypt(output))
    }
}
