// The refusals of `RelyingParty`.
extension VerificationError.Code {
    /// The client data, attestation object or authenticator data cannot be read.
    public static let malformedResponse = Self(rawValue: "malformed-response")
    public static let malformedPublicKey = Self(rawValue: "malformed-public-key")
    /// The client data belongs to the other ceremony.
    public static let typeMismatch = Self(rawValue: "type-mismatch")
    /// The client data holds another challenge than the options.
    public static let ceremonyChallengeMismatch = Self(rawValue: "challenge-mismatch")
    public static let originMismatch = Self(rawValue: "origin-mismatch")
    /// The ceremony ran in a frame of a site that is not listed.
    public static let topOriginMismatch = Self(rawValue: "top-origin-mismatch")
    public static let rpIDMismatch = Self(rawValue: "rp-id-mismatch")
    public static let userNotPresent = Self(rawValue: "user-not-present")
    public static let userNotVerified = Self(rawValue: "user-not-verified")
    /// The credential claims to be backed up, and also that it cannot be.
    public static let invalidBackupFlags = Self(rawValue: "invalid-backup-flags")
    public static let unsupportedAlgorithm = Self(rawValue: "unsupported-algorithm")
    /// The options did not ask for the credential's algorithm.
    public static let algorithmNotAllowed = Self(rawValue: "algorithm-not-allowed")
    /// The response names another credential than the authenticator data, the record or the allow list.
    public static let credentialMismatch = Self(rawValue: "credential-mismatch")
    public static let credentialExcluded = Self(rawValue: "credential-excluded")
    public static let userHandleMismatch = Self(rawValue: "user-handle-mismatch")
    /// The credential's key did not sign the assertion.
    public static let invalidSignature = Self(rawValue: "invalid-signature")
    /// The signature is good and its counter did not advance, so the authenticator may have been cloned.
    public static let counterRegressed = Self(rawValue: "counter-regressed")
    public static let unsupportedFormat = Self(rawValue: "unsupported-format")
    /// The attestation statement breaks a rule of its format.
    public static let invalidAttestation = Self(rawValue: "invalid-attestation")
    /// The attestation certificate names another model than the authenticator data.
    public static let aaguidMismatch = Self(rawValue: "aaguid-mismatch")
    /// The policy needs proof of the model, and the attestation leads to no trusted root.
    public static let untrustedAttestation = Self(rawValue: "untrusted-attestation")
    public static let modelNotAllowed = Self(rawValue: "model-not-allowed")
    /// The metadata reports the model as revoked or compromised.
    public static let modelCompromised = Self(rawValue: "model-compromised")
    /// The credential can be synced, and the policy wants one that cannot.
    public static let notDeviceBound = Self(rawValue: "not-device-bound")
}
