import LatchkeyCoding
import LatchkeySecurityKey

// The steps that making a credential and making an assertion share.
extension EmulatedKey {
    /// An empty pinUvAuthParam asks only for a touch.
    mutating func refuseProbe(_ proof: CBOR?) throws {
        guard proof == .bytes([]) else { return }
        try requireTouch()
        throw pin.stored == nil ? CTAPStatus.pinNotSet : .pinInvalid
    }

    /// Returns whether the user is verified: by the token if there is a `proof`, or else by the `uv` option.
    mutating func verifyUser(
        _ permission: SecurityKey.Permissions, options: CBOR, proof: CBOR?, protocolNumber: CBOR?, hash: [UInt8],
        rpIDHash: [UInt8], isRequired: Bool
    ) throws -> Bool {
        guard hash.count == 32 else { throw CTAPStatus.invalidLength }
        if proof != nil {
            try authorize(permission, proof: proof, protocolNumber: protocolNumber, message: hash, rpIDHash: rpIDHash)
            return true
        }
        if try options.optionalField("uv", \.bool) == true {
            guard !sensor.fingers.isEmpty else { throw CTAPStatus.invalidOption }
            try matchFinger()
            return true
        }
        guard !isRequired else { throw CTAPStatus.tokenRequired }
        return false
    }

    mutating func confirmPresence() throws {
        try requireTouch()
        if speaksCTAP21 { pin.token?.permissions.formIntersection(.writeLargeBlobs) }
    }

    /// The credentials of an allow list or an exclude list that may be shown to this user. Nil if there is no list.
    func listed(_ list: CBOR?, rpIDHash: [UInt8], isVerified: Bool) throws -> [Credential]? {
        guard let list else { return nil }
        guard let descriptors = list.array else { throw CTAPStatus.unexpectedType }
        guard descriptors.count <= Self.maximumListCount else { throw CTAPStatus.limitExceeded }
        guard !descriptors.isEmpty else { return nil }
        let ids = try descriptors.filter { try $0.field("type", \.text) == "public-key" }.map {
            try $0.field("id", \.bytes)
        }
        return credentials.filter {
            $0.rpIDHash == rpIDHash && ids.contains($0.id) && (isVerified || $0.protection < 3)
        }
    }

    func knownExtensions(_ request: CBOR, _ key: CBOR) throws -> CBOR {
        .map(try (request.optionalField(key, \.map) ?? [:]).filter { extensionNames.contains($0.key.text ?? "") })
    }

    /// Keeps a credential. The software key wraps nothing, so even one that is not discoverable takes room.
    mutating func store(_ credential: Credential) throws {
        let others = credentials.filter {
            credential.user == nil || $0.rpIDHash != credential.rpIDHash || $0.user?.id != credential.user?.id
        }
        let isFull = credential.user != nil && others.count { $0.user != nil } >= Self.discoverableCapacity
        guard !isFull, others.count < 10_000 else { throw CTAPStatus.keyStoreFull }
        credentials = others + [credential]
    }
}
