extension UAFKeyName {
    /// A hash, since a KeyID may have 2048 bytes.
    var credentialID: String { "uaf." + (aaid.canonical.bytes + keyID).sha256.base64URL }
}

extension Credential {
    init(_ verified: VerifiedUAFAssertion, enrolledBy caller: Caller, at now: Int64) {
        let (key, model) = (verified.key, verified.metadata)
        let name = (try? Self.checkedName(model.name)) ?? "App key"
        self.init(
            id: key.name.credentialID, userID: key.owner, kind: .uaf, name: name, publicKey: key.publicKey.spki,
            createdAt: now)
        signCount = Int64(key.signCounter)
        // With surrogate attestation the model is only a claim, and so is whatever its metadata says of hardware.
        let isProvenModel = key.attestationType == UAFTraits.fullAttestation
        details = JSON.Object([
            "aaid": key.name.aaid.description, "key_id": key.name.keyID.base64URL, "model": name,
            "algorithm": Int(key.algorithm), "attestation_type": Int(key.attestationType),
            "version": Int(key.authenticatorVersion), "png": key.pngCharacteristics.unlessEmpty,
            "chain": key.attestationChain.map(\.base64URL).unlessEmpty,
            "hardware": verified.hasAndroidKeyAttestation || (isProvenModel && model.traits.keepsKeysInHardware),
        ])
        clientID = caller.client.id
        instanceID = caller.instance?.id
        deviceID = caller.instance?.deviceID
    }

    /// Throws for a credential of another kind.
    func uafKey() throws -> UAFKey {
        do {
            var key = try UAFKey(
                name: UAFKeyName(aaid: details.require("aaid", .aaid), keyID: details.require("key_id", .bytes)),
                owner: userID, publicKey: PublicKey(spki: publicKey),
                algorithm: details.require("algorithm", .unsignedNumber),
                attestationType: details.require("attestation_type", .unsignedNumber),
                signCounter: UInt32(clamping: signCount),
                authenticatorVersion: details.require("version", .unsignedNumber))
            key.pngCharacteristics = try details.optional("png", .list(of: .object)) ?? []
            key.attestationChain = try details.optional("chain", .list(of: .bytes)) ?? []
            return key
        } catch {
            throw DamagedKey(description: "the stored UAF key \(id) cannot be read: \(error)")
        }
    }

    /// A UAF key works only with the client, and the attested instance if there was one, that enrolled it.
    func isUAFKey(usableBy caller: Caller) -> Bool {
        kind == .uaf && clientID == caller.client.id && caller.isInstance(instanceID)
    }

    /// Not a `MalformedInput`, which would blame the caller.
    private struct DamagedKey: Error, CustomStringConvertible {
        let description: String
    }
}

extension UAFTraits {
    /// Hardware, a TEE or a secure element, and not software.
    var keepsKeysInHardware: Bool { keyProtection & 0x0E != 0 && !keepsKeysInSoftware }
    var keepsKeysInSoftware: Bool { keyProtection & 0x01 != 0 }
}

extension Transaction {
    func uafCredentials(userID: String, clientID: String) throws -> [Credential] {
        try credentials(userID: userID).filter { $0.kind == .uaf && $0.clientID == clientID }
    }

    func uafCredentials(named names: [UAFKeyName]) throws -> [Credential] {
        try Set(names).compactMap { try credential(id: $0.credentialID) }.filter { $0.kind == .uaf }
    }
}
