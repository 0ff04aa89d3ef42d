/// A proof of identity that has been checked, and is not yet recorded.
struct VerifiedSignIn: Sendable {
    let authentication: Authentication
    /// Moves the credential's counter and writes the audit record. Call it in the transaction that spends the
    /// challenge. It throws if the credential or its user has changed since the check.
    let commit: @Sendable (Transaction) throws -> Void
}
