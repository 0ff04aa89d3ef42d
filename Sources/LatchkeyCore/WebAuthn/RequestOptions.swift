import LatchkeyCoding

/// WebAuthn's `PublicKeyCredentialRequestOptions`.
public struct RequestOptions: Sendable, Equatable, JSONRepresentable {
    /// Nil stands for the host of the caller's origin.
    public var rpID: String?
    /// At least 16 random bytes, which the server accepts once.
    public var challenge: [UInt8]
    public var timeoutMilliseconds: Int64?
    /// Empty lets the user choose any discoverable credential.
    public var allowCredentials: [CredentialDescriptor] = []
    public var userVerification = Requirement.required
    /// The extensions' inputs, by identifier.
    public var extensions = JSON.Object()

    /// Asks for any passkey, with user verification.
    public init(rpID: String?, challenge: [UInt8]) {
        self.rpID = rpID
        self.challenge = challenge
    }

    /// Reads `PublicKeyCredentialRequestOptionsJSON`. Absent members get the specification's defaults.
    public init(json: JSON) throws {
        let options = try json.requireObject("the request options")
        try self.init(rpID: options.optional("rpId", .string), challenge: options.require("challenge", .bytes))
        timeoutMilliseconds = try options.optional("timeout", .integer)
        allowCredentials = try CredentialDescriptor.list("allowCredentials", in: options)
        userVerification = try options.optional("userVerification", .string).map(Requirement.init) ?? .preferred
        extensions = try options.optional("extensions", .object) ?? JSON.Object()
    }

    /// The `PublicKeyCredentialRequestOptionsJSON` to send to a client.
    public var json: JSON {
        JSON.Object([
            "challenge": challenge.base64URL, "timeout": timeoutMilliseconds, "rpId": rpID,
            "allowCredentials": allowCredentials, "userVerification": userVerification.rawValue,
            "extensions": extensions.members.isEmpty ? nil : extensions,
        ]).json
    }
}
