import LatchkeyCoding

/// A WebAuthn assertion as the client reports it, not yet verified.
public struct AuthenticationResponse: Sendable, Equatable, JSONRepresentable {
    public var credentialID: [UInt8]
    public var clientDataJSON: [UInt8]
    public var authenticatorData: [UInt8]
    public var signature: [UInt8]
    /// The user ID that was registered. A credential that is not discoverable may leave it out.
    public var userHandle: [UInt8]?
    /// `platform` or `cross-platform`. It is the client's unsigned word.
    public var authenticatorAttachment: String?
    /// By extension identifier. They are not signed.
    public var clientExtensionResults = JSON.Object()

    public init(
        credentialID: [UInt8], clientDataJSON: [UInt8], authenticatorData: [UInt8], signature: [UInt8],
        userHandle: [UInt8]?
    ) {
        self.credentialID = credentialID
        self.clientDataJSON = clientDataJSON
        self.authenticatorData = authenticatorData
        self.signature = signature
        self.userHandle = userHandle
    }

    /// Reads `AuthenticationResponseJSON`.
    public init(json: JSON) throws {
        let envelope = try CredentialEnvelope(json: json)
        let response = envelope.response
        try self.init(
            credentialID: envelope.id, clientDataJSON: response.require("clientDataJSON", .bytes),
            authenticatorData: response.require("authenticatorData", .bytes),
            signature: response.require("signature", .bytes),
            // Some browsers send an empty handle where there is none.
            userHandle: response.optional("userHandle", .bytes).flatMap { $0.isEmpty ? nil : $0 })
        authenticatorAttachment = envelope.attachment
        clientExtensionResults = envelope.extensionResults
    }

    /// The `AuthenticationResponseJSON` to send to a server.
    public var json: JSON {
        let response = JSON.Object([
            "clientDataJSON": clientDataJSON.base64URL, "authenticatorData": authenticatorData.base64URL,
            "signature": signature.base64URL, "userHandle": userHandle?.base64URL,
        ])
        return CredentialEnvelope(
            id: credentialID, response: response, attachment: authenticatorAttachment,
            extensionResults: clientExtensionResults
        ).json
    }
}
