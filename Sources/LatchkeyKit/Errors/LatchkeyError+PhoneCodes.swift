extension LatchkeyError.Code {
    /// This device has no key that could do it. The user has to enrol, from an invitation.
    public static let enrolmentRequired = Self(rawValue: "enrolment_required")
    /// The link or the operation is too old.
    public static let expired = Self(rawValue: "expired")
    /// The link has been used, or the operation answered, here or on another device.
    public static let alreadyUsed = Self(rawValue: "already_used")
    /// Whoever asked has withdrawn the operation.
    public static let withdrawn = Self(rawValue: "withdrawn")
    /// The invitation needs the code that was delivered separately, and it is missing or wrong.
    public static let wrongCode = Self(rawValue: "wrong_code")
    /// The number is not the one that the browser shows, and that sign-in has ended.
    public static let wrongNumber = Self(rawValue: "wrong_number")
    /// The text is not two digits. The server's one try has not been used.
    public static let invalidNumber = Self(rawValue: "invalid_number")
}
