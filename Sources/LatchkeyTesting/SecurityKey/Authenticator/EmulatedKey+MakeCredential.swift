import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeySecurityKey

extension EmulatedKey {
    /// Section 6.1.2. The attestation is packed, and signed by the credential itself.
    mutating func makeCredential(_ request: CBOR) throws -> CBOR {
        let hash = try request.field(1, \.bytes)
        let rpID = try request.field(2, \.asMap).field("id", \.text)
        let user = try CreationOptions.User(ctap: request.field(3, \.asMap))
        let options = try request.optionalField(7, \.asMap) ?? [:]
        let extensions = try knownExtensions(request, 6)
        let rpIDHash = rpID.bytes.sha256
        try refuseProbe(request[8])
        let algorithm = try Self.chooseAlgorithm(request.field(4, \.array))
        let isDiscoverable = try options.optionalField("rk", \.bool) == true
        guard user.id.count <= 64 else { throw CTAPStatus.invalidLength }
        guard try options.optionalField("up", \.bool) != false else { throw CTAPStatus.invalidOption }
        guard request[10] == nil || settings.allowsEnterpriseAttestation else { throw CTAPStatus.invalidParameter }
        guard extensions["largeBlobKey"] == nil || (extensions["largeBlobKey"] == .bool(true) && isDiscoverable) else {
            throw CTAPStatus.invalidOption
        }
        let isVerified = try verifyUser(
            .makeCredential, options: options, proof: request[8], protocolNumber: request[9], hash: hash,
            rpIDHash: rpIDHash,
            isRequired: settings.alwaysVerifies || (isProtected && (isDiscoverable || !speaksCTAP21)))
        let excluded = try listed(request[5], rpIDHash: rpIDHash, isVerified: isVerified) ?? []
        try confirmPresence()
        guard excluded.isEmpty else { throw CTAPStatus.credentialExcluded }

        let kind: PrivateKey.Kind =
            algorithm == .es256 ? .p256 : algorithm == .eddsa ? .edwards(.ed25519) : .rsa(bits: 2048)
        var credential = Credential(
            rpIDHash: rpIDHash, privateKey: try PrivateKey(generating: kind), algorithm: algorithm)
        if isDiscoverable { (credential.rpID, credential.user) = (rpID, user) }
        let outputs = try apply(extensions, to: &credential, rpID: rpID)
        try store(credential)
        let data = AuthenticatorData(
            rpIDHash: rpIDHash, flags: isVerified ? [.userPresent, .userVerified] : .userPresent,
            signCount: nextSignCount(),
            credential: .init(aaguid: Self.aaguid, id: credential.id, publicKey: credential.publicKey),
            extensions: outputs.unlessEmpty
        ).encoded
        let statement: CBOR = [
            "alg": .integer(algorithm.rawValue), "sig": .bytes(try credential.signature(of: data + hash)),
        ]
        return [1: "packed", 2: .bytes(data), 3: statement, 5: credential.largeBlobKey.map(CBOR.bytes)]
    }

    private static func chooseAlgorithm(_ parameters: [CBOR]) throws -> COSEAlgorithm {
        let offered = try parameters.filter { try $0.field("type", \.text) == "public-key" }
            .map { COSEAlgorithm(rawValue: try $0.field("alg", \.integer)) }
        guard let algorithm = offered.first(where: algorithms.contains) else { throw CTAPStatus.unsupportedAlgorithm }
        return algorithm
    }

    /// Section 12. Returns the outputs.
    private func apply(_ inputs: CBOR, to credential: inout Credential, rpID: String) throws -> CBOR {
        if let level = try inputs.optionalField("credProtect", \.quantity) {
            guard (1...3).contains(level) else { throw CTAPStatus.invalidOption }
            credential.protection = level
        }
        if try inputs.optionalField("hmac-secret", \.bool) == true {
            credential.secrets = (Random.bytes(32), Random.bytes(32))
        }
        if inputs["largeBlobKey"] != nil { credential.largeBlobKey = Random.bytes(32) }
        let blob = try inputs.optionalField("credBlob", \.bytes)
        if let blob, blob.count <= 32 { credential.blob = blob }
        let tellsLength = inputs["minPinLength"] == .bool(true) && settings.rpIDsToldLength.containsSameBytes(as: rpID)
        return [
            "credProtect": inputs["credProtect"], "hmac-secret": .flag(credential.secrets != nil),
            "credBlob": blob.map { .bool($0.count <= 32) },
            "minPinLength": tellsLength ? .quantity(settings.minimumPINLength) : nil,
        ]
    }
}
