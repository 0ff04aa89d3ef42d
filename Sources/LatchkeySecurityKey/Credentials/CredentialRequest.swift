import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

extension SecurityKey {
    /// When a key shows a credential to someone who is not verified (the credProtect extension).
    public struct Protection: RawRepresentable, Sendable, Hashable {
        public let rawValue: Int

        public init(rawValue: Int) {
            self.rawValue = rawValue
        }

        /// Always.
        public static let verificationOptional = Self(rawValue: 1)
        /// Only to someone who knows its ID.
        public static let verificationOrID = Self(rawValue: 2)
        /// Never.
        public static let verificationRequired = Self(rawValue: 3)
    }

    /// The input of `makeCredential`. An extension that the key lacks is left out, and the result shows that.
    public struct CredentialRequest: Sendable {
        /// The SHA-256 of the client data.
        public var clientDataHash: [UInt8]
        /// Not checked against any origin here.
        public var rpID: String
        /// The service's name for people.
        public var rpName = ""
        /// Names are cut to 64 bytes.
        public var user: CreationOptions.User
        /// Best first.
        public var algorithms: [COSEAlgorithm] = [.es256, .eddsa, .rs256]
        /// The IDs of the user's credentials, in any number. A key that has one refuses.
        public var excluded: [[UInt8]] = []
        /// Whether the key stores the credential, so that it is found without its ID.
        public var isDiscoverable = false
        /// Insists on a token or the key's own check. A token that fits is sent in any case.
        public var requiresVerification = false
        /// Asks for an attestation that names the very key, which it gives only to RP IDs that its vendor listed.
        public var wantsEnterpriseAttestation = false
        /// hmac-secret.
        package var wantsHMACSecret = false
        /// credProtect.
        public var protection: Protection?
        /// credBlob: a few bytes, 32 on most keys, to keep with the credential.
        package var blob: [UInt8]?
        /// largeBlobKey, for a discoverable credential.
        public var wantsLargeBlobKey = false
        /// minPinLength, which the key tells only the RP IDs that it was configured to.
        package var wantsMinimumPINLength = false

        public init(clientDataHash: [UInt8], rpID: String, user: CreationOptions.User) {
            self.clientDataHash = clientDataHash
            self.rpID = rpID
            self.user = user
        }

        /// CTAP 2.1, section 6.1.
        func parameters(for info: Info, token: PINToken?) -> CBOR {
            let extensions: CBOR = [
                "hmac-secret": .flag(wantsHMACSecret), "credProtect": protection.map { .quantity($0.rawValue) },
                "credBlob": blob.flatMap { $0.count <= info.maximumCredBlobLength ? .bytes($0) : nil },
                "largeBlobKey": .flag(wantsLargeBlobKey && isDiscoverable),
                "minPinLength": .flag(wantsMinimumPINLength),
            ]
            let options: CBOR = ["rk": .flag(isDiscoverable), "uv": .flag(requiresVerification && token == nil)]
            let party: CBOR = ["id": .text(rpID), "name": .label(rpName)]
            let kinds: [CBOR] = algorithms.map { ["alg": .integer($0.rawValue), "type": "public-key"] }
            return [
                1: .bytes(clientDataHash), 2: party, 3: user.ctap, 4: .array(kinds), 5: .descriptors(excluded),
                6: info.known(extensions), 7: options.unlessEmpty, 8: token?.authenticate(clientDataHash),
                9: token?.pinProtocol.ctap, 10: wantsEnterpriseAttestation && info.offers("ep") ? .integer(1) : nil,
            ]
        }
    }

    /// The result of `makeCredential`. Its attestation is the server's to verify.
    public struct NewCredential: Sendable {
        /// The credential's ID.
        public let id: [UInt8]
        /// The algorithm that the key chose.
        public let algorithm: COSEAlgorithm
        /// Exactly as the key signed it. It holds the public key, and the outputs of extensions.
        public let authenticatorData: [UInt8]
        /// The key to this credential's large blob.
        public let largeBlobKey: [UInt8]?

        let format: String
        let statement: CBOR
        let parsed: AuthenticatorData

        /// WebAuthn's attestation object.
        public var attestationObject: [UInt8] { attestationObject(format: format, statement: statement) }
        /// Whether the credential can derive secrets.
        package var hasHMACSecret: Bool { parsed.extensions?["hmac-secret"]?.bool == true }
        /// The protection that the key applied, if it says.
        public var protection: Protection? { parsed.extensions?["credProtect"]?.quantity.map(Protection.init) }
        /// Whether the request's `blob` was stored.
        package var hasBlob: Bool { parsed.extensions?["credBlob"]?.bool == true }
        /// Nil unless the key tells this RP ID.
        package var minimumPINLength: Int? { parsed.extensions?["minPinLength"]?.quantity }

        init(_ reply: CBOR) throws {
            format = try reply.field(1, \.text)
            authenticatorData = try reply.field(2, \.bytes)
            statement = try reply.optionalField(3, \.asMap) ?? [:]
            largeBlobKey = try reply.optionalField(5, \.largeBlobKey)
            parsed = try AuthenticatorData(decoding: authenticatorData)
            guard let credential = parsed.credential, !credential.id.isEmpty else {
                throw SecurityKeyError.malformed("it holds no credential")
            }
            id = credential.id
            // COSE reserves 0, so a key that names no algorithm matches no request.
            algorithm = COSEAlgorithm(rawValue: credential.publicKey[3]?.integer ?? 0)
        }

        func attestationObject(format: String, statement: CBOR) -> [UInt8] {
            (["fmt": .text(format), "attStmt": statement, "authData": .bytes(authenticatorData)] as CBOR).encoded
        }
    }
}

extension SecurityKey.Info {
    /// The extension inputs that this key knows. Nil if there are none.
    func known(_ inputs: CBOR) -> CBOR? {
        CBOR.map((inputs.map ?? [:]).filter { extensions.contains($0.key.text ?? "") }).unlessEmpty
    }
}

extension CBOR {
    static func descriptors(_ ids: [[UInt8]]) -> CBOR? { ids.isEmpty ? nil : .array(ids.map(descriptor)) }

    var largeBlobKey: [UInt8]? { bytes?.count == 32 ? bytes : nil }
}
