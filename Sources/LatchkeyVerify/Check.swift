import LatchkeyCoding

/// `VerificationError.check`, short enough for a list of rules to read as one.
func check(_ condition: Bool, _ code: VerificationError.Code, _ reason: @autoclosure () -> String) throws {
    try VerificationError.check(condition, code, reason())
}

extension Optional {
    /// The value, which the message has to hold. `subject` names it, as in "the statement's sig".
    func required(_ subject: String) throws -> Wrapped {
        guard let self else { throw MalformedInput("\(subject) is missing or of the wrong type") }
        return self
    }
}

extension String {
    /// A stranger's text, fit to stand in a reason.
    var quoted: String { "\"\(printable(limit: 120))\"" }
}
