/// A message was refused. Match on `code`; `reason` is for the log, and holds no secret.
public struct VerificationError: Error, Sendable, CustomStringConvertible {
    /// What to match on. More codes will be added.
    ///
    /// WebAuthn has codes of its own, whose raw values are spelt with hyphens. UAF's names begin with `uaf`.
    public struct Code: RawRepresentable, Sendable, Hashable {
        public let rawValue: String

        public init(rawValue: String) {
            self.rawValue = rawValue
        }

        /// The bytes do not have the form of their kind. WebAuthn's code for that is `malformedResponse`.
        public static let malformed = Code(rawValue: "malformed")
        /// A signature is wrong. For a WebAuthn assertion's, the code is `invalidSignature`.
        public static let badSignature = Code(rawValue: "bad_signature")
        /// The chain leads to no root that is trusted.
        public static let untrustedRoot = Code(rawValue: "untrusted_root")
        public static let certificateNotYetValid = Code(rawValue: "certificate_not_yet_valid")
        public static let certificateExpired = Code(rawValue: "certificate_expired")
        /// The chain is empty or too long, or a certificate is used for something that it does not allow.
        public static let invalidChain = Code(rawValue: "invalid_chain")
    }

    public let code: Code
    public let reason: String

    package init(_ code: Code, _ reason: String) {
        self.code = code
        self.reason = reason
    }

    public var description: String { reason }

    /// Throws unless the condition holds.
    package static func check(_ condition: Bool, _ code: Code, _ reason: @autoclosure () -> String) throws {
        guard condition else { throw VerificationError(code, reason()) }
    }

    /// Runs `body`, and gives this code to any error that has none, such as a parser's.
    package static func catching<Value>(as code: Code, _ body: () throws -> Value) throws -> Value {
        do {
            return try body()
        } catch {
            throw error as? VerificationError ?? VerificationError(code, "\(error)")
        }
    }
}
