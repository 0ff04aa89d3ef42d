import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// A passkey provider for tests. It keeps discoverable credentials in memory, and consents to everything.
///
///     let passkey = SoftwarePasskey()
///     try await client.enrolPasskey(Invitation(scanned: link), using: passkey)
///     let account = try await client.signIn(using: .passkey(passkey))
public final class SoftwarePasskey: PasskeyProvider {
    /// Why an operation was refused, where a browser would have thrown a `DOMException`.
    public struct Refusal: Error, Sendable, CustomStringConvertible {
        public let description: String
    }

    private struct Credential {
        let id = Random.bytes(32)
        let rpID: String
        let userHandle: [UInt8]
        let key: PrivateKey
        let scheme: SignatureScheme
        var signCount: UInt32 = 0
    }

    private struct Behaviour {
        var algorithm = COSEAlgorithm.es256
        var flags: AuthenticatorData.Flags = [.userPresent, .userVerified]
        var countsSignatures = false
        var origin: String?
    }

    private let behaviour = Locked(Behaviour())
    private let credentials = Locked<[Credential]>([])

    public init() {}

    /// The algorithm of new credentials: ES256 (the default), EdDSA or RS256.
    package var algorithm: COSEAlgorithm {
        get { behaviour.withLock { $0.algorithm } }
        set { behaviour.withLock { $0.algorithm = newValue } }
    }

    /// True by default. When false it answers unverified even where verification is required, to test a server.
    package var verifiesUser: Bool {
        get { self[.userVerified] }
        set { self[.userVerified] = newValue }
    }

    /// Whether credentials claim that they can be synced. False by default.
    package var isBackupEligible: Bool {
        get { self[.backupEligible] }
        set { self[.backupEligible] = newValue }
    }

    /// Whether credentials claim that they are synced. False by default.
    package var isBackedUp: Bool {
        get { self[.backedUp] }
        set { self[.backedUp] = newValue }
    }

    /// Whether each assertion has a higher counter than the last. By default it is always zero, as for synced passkeys.
    package var countsSignatures: Bool {
        get { behaviour.withLock { $0.countsSignatures } }
        set { behaviour.withLock { $0.countsSignatures = newValue } }
    }

    /// What to write into the client data in place of the web origin, such as `android:apk-key-hash:…`.
    package var originOverride: String? {
        get { behaviour.withLock { $0.origin } }
        set { behaviour.withLock { $0.origin = newValue } }
    }

    public func createCredential(_ options: CreationOptions, origin: String) async throws -> RegistrationResponse {
        let (rpID, behaviour) = (try Self.rpID(options.rpID, for: origin), behaviour.withLock { $0 })
        let kinds: [COSEAlgorithm: PrivateKey.Kind] = [
            .es256: .p256, .eddsa: .edwards(.ed25519), .rs256: .rsa(bits: 2048),
        ]
        guard let kind = kinds[behaviour.algorithm], let scheme = behaviour.algorithm.scheme,
            options.algorithms.contains(behaviour.algorithm)
        else { throw Refusal(description: "the passkey's algorithm is not one that both sides support") }
        let new = Credential(
            rpID: rpID, userHandle: options.user.id, key: try PrivateKey(generating: kind), scheme: scheme)
        try credentials.withLock { credentials in
            let excluded = options.excludeCredentials.map(\.id)
            guard !credentials.contains(where: { $0.rpID == rpID && excluded.contains($0.id) }) else {
                throw Refusal(description: "this provider already holds a passkey that the server excludes")
            }
            credentials.removeAll { $0.rpID == rpID && $0.userHandle == new.userHandle }
            credentials.append(new)
        }
        let attested = AuthenticatorData.Credential(
            aaguid: [UInt8](repeating: 0, count: 16), id: new.id,
            publicKey: new.key.publicKey.cose(algorithm: behaviour.algorithm))
        let data = AuthenticatorData(
            rpIDHash: rpID.bytes.sha256, flags: behaviour.flags, signCount: 0, credential: attested)
        let attestation: CBOR = ["fmt": "none", "attStmt": .map([:]), "authData": .bytes(data.encoded)]
        let clientData = ClientData(
            type: ClientData.createType, challenge: options.challenge, origin: behaviour.origin ?? origin)
        var response = RegistrationResponse(
            credentialID: new.id, clientDataJSON: clientData.encoded, attestationObject: attestation.encoded)
        (response.transports, response.authenticatorAttachment) = (["internal"], "platform")
        return response
    }

    /// Answers with the newest credential that fits.
    public func getAssertion(_ options: RequestOptions, origin: String) async throws -> AuthenticationResponse {
        let (rpID, behaviour) = (try Self.rpID(options.rpID, for: origin), behaviour.withLock { $0 })
        let allowed = options.allowCredentials.map(\.id)
        let credential = try credentials.withLock { credentials in
            let index = credentials.lastIndex { $0.rpID == rpID && (allowed.isEmpty || allowed.contains($0.id)) }
            guard let index else { throw Refusal(description: "this provider holds no passkey that fits") }
            if behaviour.countsSignatures { credentials[index].signCount &+= 1 }
            return credentials[index]
        }
        let data = AuthenticatorData(
            rpIDHash: rpID.bytes.sha256, flags: behaviour.flags,
            signCount: behaviour.countsSignatures ? credential.signCount : 0
        ).encoded
        let clientData = ClientData(
            type: ClientData.getType, challenge: options.challenge, origin: behaviour.origin ?? origin
        ).encoded
        var response = AuthenticationResponse(
            credentialID: credential.id, clientDataJSON: clientData, authenticatorData: data,
            signature: try credential.key.signature(of: data + clientData.sha256, scheme: credential.scheme),
            userHandle: credential.userHandle)
        response.authenticatorAttachment = "platform"
        return response
    }

    private subscript(flag: AuthenticatorData.Flags) -> Bool {
        get { behaviour.withLock { $0.flags.contains(flag) } }
        set { behaviour.withLock { $0.flags = newValue ? $0.flags.union(flag) : $0.flags.subtracting(flag) } }
    }

    /// WebAuthn 5.1.3: the RP ID is the origin's host, or a parent of it. No public suffix list is consulted.
    private static func rpID(_ asked: String?, for origin: String) throws -> String {
        guard let uri = try? URI(origin), uri.isSecure, let host = uri.host?.asciiLowercased else {
            throw Refusal(description: "the origin is not a secure web origin")
        }
        guard let asked, !asked.isSameBytes(as: host) else { return host }
        guard asked.utf8.contains(UInt8(ascii: ".")), host.hasSuffix("." + asked) else {
            throw Refusal(description: "the RP ID does not belong to the origin")
        }
        return asked
    }
}
