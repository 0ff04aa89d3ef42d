import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// An assertion that has passed every check. The caller stores the counter and the backup flags.
public struct VerifiedAuthentication: Sendable {
    public let signCount: UInt32
    public let isUserVerified: Bool
    public let isBackupEligible: Bool
    public let isBackedUp: Bool
    /// The one of the relying party's origins at which it was made.
    package let origin: String
}

extension RelyingParty {
    /// Verifies an assertion by section 7.2 of WebAuthn. Throws only `VerificationError`.
    ///
    /// Backup flags are not compared with earlier ones (step 19): passkey providers have changed them in updates.
    public func verify(_ response: AuthenticationResponse, for options: RequestOptions, credential: CredentialRecord)
        throws -> VerifiedAuthentication
    {
        try VerificationError.catching(as: .malformedResponse) {
            try checkOwner(of: response, allowed: options.allowCredentials, credential: credential)
            let client = try checkClientData(
                response.clientDataJSON, type: ClientData.getType, challenge: options.challenge)
            let data = try AuthenticatorData(decoding: response.authenticatorData)
            try checkAuthenticatorData(data, userVerification: options.userVerification)
            // Steps 20 and 21.
            let key = try VerificationError.catching(as: .malformedPublicKey) {
                try CredentialKey(cose: CBOR(decoding: credential.publicKey))
            }
            try check(
                key.hasSigned(
                    response.authenticatorData + response.clientDataJSON.sha256, signature: response.signature),
                .invalidSignature, "the credential's key did not make this signature")
            // Step 22. It comes last, so that only the key's holder can raise the alarm.
            try check(
                data.signCount > credential.signCount || credential.signCount == 0, .counterRegressed,
                "the counter went from \(credential.signCount) to \(data.signCount); the authenticator may be a clone")
            return VerifiedAuthentication(
                signCount: data.signCount, isUserVerified: data.flags.contains(.userVerified),
                isBackupEligible: data.flags.contains(.backupEligible), isBackedUp: data.flags.contains(.backedUp),
                origin: client.origin)
        }
    }

    /// Steps 5 and 6.
    private func checkOwner(
        of response: AuthenticationResponse, allowed: [CredentialDescriptor], credential: CredentialRecord
    ) throws {
        try check(response.credentialID == credential.id, .credentialMismatch, "the response is another credential's")
        try check(
            allowed.isEmpty || allowed.contains { $0.id == credential.id }, .credentialMismatch,
            "the credential is not on the allow list")
        if let handle = response.userHandle {
            try check(handle == credential.userHandle, .userHandleMismatch, "the credential belongs to another user")
        } else {
            try check(!allowed.isEmpty, .userHandleMismatch, "a discoverable credential must send its user handle")
        }
    }
}
