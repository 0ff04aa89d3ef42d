/// Bytes or text that do not have the form that was expected.
///
/// The reason names the cause. It never quotes a value, which might be a secret.
public struct MalformedInput: Error, Sendable, CustomStringConvertible {
    public let reason: String

    package init(_ reason: String) {
        self.reason = reason
    }

    public var description: String { reason }
}
