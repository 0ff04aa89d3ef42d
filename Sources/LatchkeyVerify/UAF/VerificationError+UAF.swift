extension VerificationError.Code {
    public static let uafUnsupportedVersion = Self(rawValue: "unsupported_version")
    /// The response is for another challenge, or another operation.
    public static let uafWrongChallenge = Self(rawValue: "wrong_challenge")
    public static let uafWrongAppID = Self(rawValue: "wrong_app_id")
    public static let uafUntrustedFacet = Self(rawValue: "untrusted_facet")
    public static let uafChannelBinding = Self(rawValue: "channel_binding")
    /// The authenticator signed other `fcParams` than those that came with its assertion.
    public static let uafFinalChallengeHash = Self(rawValue: "final_challenge_hash")
    public static let uafClientExtension = Self(rawValue: "unknown_client_extension")
    public static let uafAuthenticatorExtension = Self(rawValue: "unknown_authenticator_extension")
    public static let uafUnknownAAID = Self(rawValue: "unknown_aaid")
    public static let uafUnknownKey = Self(rawValue: "unknown_key")
    public static let uafWrongOwner = Self(rawValue: "wrong_owner")
    public static let uafPolicy = Self(rawValue: "policy")
    public static let uafRevoked = Self(rawValue: "revoked_authenticator")
    public static let uafUnacceptableKey = Self(rawValue: "unacceptable_key")
    public static let uafAlgorithm = Self(rawValue: "unacceptable_algorithm")
    public static let uafAttestation = Self(rawValue: "unacceptable_attestation")
    /// The sign counter did not grow, so the key may have been copied.
    public static let uafCounter = Self(rawValue: "counter")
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
