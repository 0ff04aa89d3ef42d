import LatchkeyCoding
import LatchkeyCrypto

/// A new WebAuthn credential as the client reports it, not yet verified.
public struct RegistrationResponse: Sendable, Equatable, JSONRepresentable {
    public var credentialID: [UInt8]
    public var clientDataJSON: [UInt8]
    public var attestationObject: [UInt8]
    /// The client's hints, such as `usb` or `internal`.
    public var transports: [String] = []
    /// `platform` or `cross-platform`. It is the client's unsigned word.
    public var authenticatorAttachment: String?
    /// By extension identifier. They are not signed.
    public var clientExtensionResults = JSON.Object()

    public init(credentialID: [UInt8], clientDataJSON: [UInt8], attestationObject: [UInt8]) {
        self.credentialID = credentialID
        self.clientDataJSON = clientDataJSON
        self.attestationObject = attestationObject
    }

    /// Reads `RegistrationResponseJSON`. The members that only repeat the attestation object are not believed.
    public init(json: JSON) throws {
        let envelope = try CredentialEnvelope(json: json)
        try self.init(
            credentialID: envelope.id, clientDataJSON: envelope.response.require("clientDataJSON", .bytes),
            attestationObject: envelope.response.require("attestationObject", .bytes))
        transports = try envelope.response.optional("transports", .strings) ?? []
        authenticatorAttachment = envelope.attachment
        clientExtensionResults = envelope.extensionResults
    }

    /// The `RegistrationResponseJSON` to send to a server.
    public var json: JSON {
        let authenticatorData = (try? CBOR(decoding: attestationObject))?["authData"]?.bytes
        let key = authenticatorData.flatMap { try? AuthenticatorData(decoding: $0) }?.credential?.publicKey
        let response = JSON.Object([
            "clientDataJSON": clientDataJSON.base64URL, "attestationObject": attestationObject.base64URL,
            "authenticatorData": authenticatorData?.base64URL, "transports": transports,
            "publicKey": key.flatMap { try? PublicKey(cose: $0) }?.spki.base64URL,
            "publicKeyAlgorithm": key?[3]?.integer,
        ])
        return CredentialEnvelope(
            id: credentialID, response: response, attachment: authenticatorAttachment,
            extensionResults: clientExtensionResults
        ).json
    }
}
