import LatchkeyCoding
import LatchkeyCore

extension SecurityKey {
    /// The input of `getAssertions`. An extension that the key lacks is left out, and the result shows that.
    public struct AssertionRequest: Sendable {
        /// The SHA-256 of the client data.
        public var clientDataHash: [UInt8]
        /// Not checked against any origin here.
        public var rpID: String
        /// The IDs of the credentials that may answer, in any number. Empty asks for every discoverable one.
        public var allowed: [[UInt8]] = []
        /// False asks for a silent assertion, which no WebAuthn server accepts.
        public var requiresTouch = true
        /// Insists on a token or the key's own check. A token that fits is sent in any case.
        public var requiresVerification = false
        /// hmac-secret: one or two salts of 32 bytes. A verified user gets other secrets than an unverified one.
        package var salts: [[UInt8]] = []
        /// credBlob.
        package var wantsBlob = false
        /// largeBlobKey.
        public var wantsLargeBlobKey = false

        public init(clientDataHash: [UInt8], rpID: String) {
            self.clientDataHash = clientDataHash
            self.rpID = rpID
        }

        /// CTAP 2.1, section 6.2.
        func parameters(for info: Info, token: PINToken?, hmacSecret: CBOR? = nil) -> CBOR {
            let extensions: CBOR = [
                "hmac-secret": hmacSecret, "credBlob": .flag(wantsBlob), "largeBlobKey": .flag(wantsLargeBlobKey),
            ]
            let options: CBOR = [
                "up": requiresTouch ? nil : .bool(false), "uv": .flag(requiresVerification && token == nil),
            ]
            return [
                1: .text(rpID), 2: .bytes(clientDataHash), 3: .descriptors(allowed), 4: info.known(extensions),
                5: options.unlessEmpty, 6: token?.authenticate(clientDataHash), 7: token?.pinProtocol.ctap,
            ]
        }
    }

    /// One credential's signature. It is the server's to verify.
    public struct Assertion: Sendable {
        /// The credential that signed.
        public let credentialID: [UInt8]
        /// Exactly as the key signed it.
        public let authenticatorData: [UInt8]
        /// Over the authenticator data and the client data's hash.
        public let signature: [UInt8]
        /// For a discoverable credential. The names are empty unless the user was verified.
        public let user: CreationOptions.User?
        /// The key to this credential's large blob.
        public let largeBlobKey: [UInt8]?
        /// One secret of 32 bytes for each salt, or none if the credential has no hmac-secret.
        package internal(set) var secrets: [[UInt8]] = []

        let parsed: AuthenticatorData

        /// What was stored with the credential as credBlob.
        package var blob: [UInt8]? { parsed.extensions?["credBlob"]?.bytes }

        /// A key may leave the credential out when only one was allowed.
        init(_ reply: CBOR, allowed: [[UInt8]]) throws {
            let named = try reply.optionalField(1) { $0["id"]?.bytes }
            guard let id = named ?? (allowed.count == 1 ? allowed.first : nil), allowed.isEmpty || allowed.contains(id)
            else { throw SecurityKeyError.malformed("it names no credential that was asked for") }
            credentialID = id
            authenticatorData = try reply.field(2, \.bytes)
            signature = try reply.field(3, \.bytes)
            user = try reply.optionalField(4, CreationOptions.User.init(ctap:))
            largeBlobKey = try reply.optionalField(7, \.largeBlobKey)
            parsed = try AuthenticatorData(decoding: authenticatorData)
        }
    }
}
