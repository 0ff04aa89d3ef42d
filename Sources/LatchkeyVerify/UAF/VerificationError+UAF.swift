import LatchkeyCore

extension VerificationError.Code {
    public static let uafUnsupportedVersion = Self(rawValue: "unsupported_version")
    /// The response is for another challenge, or another operation.
    public static let uafWrongChallenge = Self(rawValue: "wrong_challenge")
    public static let uafWrongAppID = Self(rawValue: "wrong_app_id")
    public static let uafUntrustedFacet = Self(rawValue: "untrusted_facet")
    /// The channel binding names another certificate, or is required and missing.
    public static let uafChannelBinding = Self(rawValue: "channel_binding")
    /// The authenticator signed other `fcParams` than those that came with its assertion.
    public static let uafFinalChallengeHash = Self(rawValue: "final_challenge_hash")
    /// The client added a critical extension that is not known.
    public static let uafClientExtension = Self(rawValue: "unknown_client_extension")
    /// The authenticator signed a critical extension that is not known.
    public static let uafAuthenticatorExtension = Self(rawValue: "unknown_authenticator_extension")
    /// The model has no metadata.
    public static let uafUnknownAAID = Self(rawValue: "unknown_aaid")
    /// The key is not registered. A client deletes it on hearing so.
    public static let uafUnknownKey = Self(rawValue: "unknown_key")
    /// The key is another user's.
    public static let uafWrongOwner = Self(rawValue: "wrong_owner")
    /// The authenticators do not meet the policy.
    public static let uafPolicy = Self(rawValue: "policy")
    /// The model, or its batch, is revoked.
    public static let uafRevoked = Self(rawValue: "revoked_authenticator")
    /// The new key is broken, weak or already registered.
    public static let uafUnacceptableKey = Self(rawValue: "unacceptable_key")
    /// The algorithm is unsupported, not in the metadata, or not the key's.
    public static let uafAlgorithm = Self(rawValue: "unacceptable_algorithm")
    /// The attestation's type, chain or signature is wrong.
    public static let uafAttestation = Self(rawValue: "unacceptable_attestation")
    /// The sign counter did not grow, so the key may have been copied.
    public static let uafCounter = Self(rawValue: "counter")
    /// The user did not confirm the transaction that was sent.
    public static let uafTransaction = Self(rawValue: "transaction")
}

extension VerificationError {
    /// The status with which a UAF server answers this refusal (Application API, 3.1).
    public var uafStatus: UAFStatus {
        switch code {
        case .malformed, .uafUnsupportedVersion: .badRequest
        case .uafWrongOwner: .unauthorized
        case .uafUnknownAAID: .unknownAAID
        case .uafUnknownKey: .unknownKeyID
        case .uafChannelBinding: .channelBindingRefused
        case .uafWrongChallenge: .requestInvalid
        case .uafPolicy: .unacceptableAuthenticator
        case .uafRevoked: .revokedAuthenticator
        case .uafUnacceptableKey: .unacceptableKey
        case .uafAlgorithm: .unacceptableAlgorithm
        case .uafAttestation: .unacceptableAttestation
        case .uafClientExtension: .unacceptableClientCapabilities
        default: .unacceptableContent
        }
    }
}
