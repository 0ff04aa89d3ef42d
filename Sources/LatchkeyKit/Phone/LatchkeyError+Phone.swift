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

extension LatchkeyError {
    private static let phoneCodes: [String: Code] = [
        "expired": .expired, "already_used": .alreadyUsed, "cancelled": .withdrawn, "wrong_code": .wrongCode,
        "code_required": .wrongCode, "wrong_number": .wrongNumber, "not_enrolled": .enrolmentRequired,
        "unknown_device": .unknownDevice, "device_revoked": .deviceRevoked,
    ]

    /// The server has nothing of this device any more, or never had.
    package var needsEnrolment: Bool { [.enrolmentRequired, .unknownDevice, .deviceRevoked].contains(code) }

    /// It is the device key that the server does not know, and not the app instance.
    var isAboutDeviceKey: Bool { serverError == "unknown_device" }

    /// A refusal of the phone protocol that has a code of its own.
    init?(phoneReply reply: HTTPResponse) {
        guard reply.status >= 400, let members = reply.members, let name = members["error"]?.string,
            let code = members["reason"]?.string == "instance_revoked" ? .deviceRevoked : Self.phoneCodes[name]
        else { return nil }
        self.init(code, members["error_description"]?.string?.printable(limit: 300) ?? code.rawValue)
        (serverError, status) = (name, reply.status)
    }
}
