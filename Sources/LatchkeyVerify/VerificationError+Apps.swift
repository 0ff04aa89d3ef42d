// The refusals of the App Attest, Android Key Attestation and Play Integrity verifiers.
extension VerificationError.Code {
    /// The evidence was made for another challenge. WebAuthn's code for that is `ceremonyChallengeMismatch`.
    public static let challengeMismatch = Self(rawValue: "challenge_mismatch")
    /// The evidence is from none of the listed apps.
    public static let appMismatch = Self(rawValue: "app_mismatch")
    /// The App Attest key is of the other environment than the app's.
    public static let environmentMismatch = Self(rawValue: "environment_mismatch")
    public static let keyIDMismatch = Self(rawValue: "key_id_mismatch")
    /// A new App Attest key has signed already.
    public static let counterNotZero = Self(rawValue: "counter_not_zero")
    /// An App Attest assertion is replayed. WebAuthn's code for that is `counterRegressed`.
    public static let counterNotIncreased = Self(rawValue: "counter_not_increased")
    /// A certificate of the chain is on Google's status list.
    public static let revoked = Self(rawValue: "revoked")
    /// The key, or the code that attested it, is not in secure hardware.
    public static let softwareKey = Self(rawValue: "software_key")
    /// The secure hardware does not say that it generated the key.
    public static let importedKey = Self(rawValue: "imported_key")
    /// The Play Integrity token is too old, or from the future.
    public static let tokenExpired = Self(rawValue: "token_expired")
    /// Google Play does not know this build of the app.
    public static let appNotRecognized = Self(rawValue: "app_not_recognized")
    /// Something that verification depends on could not be had. It says nothing about the device: try again later.
    public static let unavailable = Self(rawValue: "unavailable")

    // The rules of a policy, which report-only mode lists and does not enforce.

    public static let bootNotVerified = Self(rawValue: "boot_not_verified")
    public static let strongBoxRequired = Self(rawValue: "strongbox_required")
    public static let patchLevelTooOld = Self(rawValue: "patch_level_too_old")
    public static let osVersionTooOld = Self(rawValue: "os_version_too_old")
    public static let appVersionTooOld = Self(rawValue: "app_version_too_old")
    public static let distributionNotAllowed = Self(rawValue: "distribution_not_allowed")
    public static let deviceIntegrityFailed = Self(rawValue: "device_integrity_failed")
    public static let appNotLicensed = Self(rawValue: "app_not_licensed")
}
