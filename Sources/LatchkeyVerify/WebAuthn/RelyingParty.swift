import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// Verifies WebAuthn Level 3 responses. It keeps no state: the caller stores the options, and uses them once.
///
///     let party = RelyingParty(id: "example.com", origins: ["https://example.com"])
///     let credential = try party.verify(response, for: options).credential
public struct RelyingParty: Sendable {
    /// The RP ID: a domain. Credentials are scoped to it, so changing it orphans them.
    public let id: String
    /// Compared as bytes. An Android app's is `android:apk-key-hash:` and the base64url SHA-256 of its certificate.
    public let origins: [String]
    /// The sites that may hold the ceremony in a frame. With none, every cross-origin ceremony is refused.
    public let topOrigins: [String]
    /// Whether a frame is accepted when the browser does not say whose it is, as those before Level 3 do not.
    package var acceptsUnnamedTopOrigin: Bool

    public init(id: String, origins: [String], topOrigins: [String] = []) {
        self.id = id
        self.origins = origins
        self.topOrigins = topOrigins
        acceptsUnnamedTopOrigin = !topOrigins.isEmpty
    }

    /// Steps 5 to 11 of section 7.1, and 8 to 14 of section 7.2.
    @discardableResult
    func checkClientData(_ bytes: [UInt8], type: String, challenge: [UInt8]) throws -> ClientData {
        let client = try ClientData(decoding: bytes)
        try check(
            client.type.isSameBytes(as: type), .typeMismatch,
            "the client data has the type \(client.type.quoted), not \(type)")
        try check(
            !challenge.isEmpty && client.challenge.bytes.isSameSecret(as: challenge.base64URL.bytes),
            .ceremonyChallengeMismatch, "the response answers another challenge")
        try check(
            origins.containsSameBytes(as: client.origin), .originMismatch,
            "the origin \(client.origin.quoted) is not one of those expected")
        if let top = client.topOrigin {
            try check(
                topOrigins.containsSameBytes(as: top), .topOriginMismatch,
                "the ceremony ran in a frame of \(top.quoted), which is not an expected top origin")
        } else {
            try check(
                !client.crossOrigin || acceptsUnnamedTopOrigin, .topOriginMismatch,
                "the ceremony ran in a frame of another site")
        }
        return client
    }

    /// Steps 14 to 17 of section 7.1, and 15 to 18 of section 7.2.
    func checkAuthenticatorData(_ data: AuthenticatorData, userVerification: Requirement, isConditional: Bool = false)
        throws
    {
        try check(data.rpIDHash == id.bytes.sha256, .rpIDMismatch, "the credential is not for the RP ID \(id.quoted)")
        // Only a password manager makes a passkey unasked, and its passkeys can be backed up.
        let isMadeUnasked = isConditional && data.flags.contains(.backupEligible)
        try check(
            data.flags.contains(.userPresent) || isMadeUnasked, .userNotPresent,
            "the authenticator did not see the user")
        // A misspelt requirement counts as the strictest.
        try check(
            data.flags.contains(.userVerified) || [.preferred, .discouraged].contains(userVerification),
            .userNotVerified, "the authenticator did not verify the user with a PIN or biometrics")
        try check(
            data.flags.contains(.backupEligible) || !data.flags.contains(.backedUp), .invalidBackupFlags,
            "the credential claims to be backed up, though it is not eligible for backup")
    }
}
