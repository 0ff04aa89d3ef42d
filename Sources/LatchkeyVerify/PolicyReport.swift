/// Collects the rules of a policy that a device breaks.
struct PolicyReport {
    private var violations: [VerificationError] = []

    mutating func expect(_ condition: Bool, _ rule: VerificationError.Code, _ reason: @autoclosure () -> String) {
        if !condition { violations.append(VerificationError(rule, reason())) }
    }

    /// A value that the device does not report breaks the rule too.
    mutating func expect<Value: Comparable>(
        _ subject: String, _ value: Value?, atLeast minimum: Value?, _ rule: VerificationError.Code
    ) {
        guard let minimum else { return }
        expect(
            value.map { $0 >= minimum } ?? false, rule,
            "\(subject) is \(value.map { "\($0)" } ?? "not reported"), and the policy needs \(minimum) or later")
    }

    /// Throws the first violation, or in report-only mode returns them all.
    func conclude(reportOnly: Bool) throws -> [VerificationError] {
        if !reportOnly, let first = violations.first { throw first }
        return violations
    }
}
