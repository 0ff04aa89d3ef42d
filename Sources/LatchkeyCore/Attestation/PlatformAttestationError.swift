/// The platform could not attest or sign.
public struct PlatformAttestationError: Error, Sendable, CustomStringConvertible {
    /// What to match on. More codes will be added.
    public struct Code: RawRepresentable, Sendable, Hashable {
        public let rawValue: String

        public init(rawValue: String) {
            self.rawValue = rawValue
        }

        /// This device cannot attest.
        public static let unsupported = Code(rawValue: "unsupported")
        /// The hardware key cannot be used any more, as after a restore or on a new phone. Enrol a new one.
        public static let keyLost = Code(rawValue: "key_lost")
        /// The vendor's service is out of reach, or the device has run out of attestation keys. Try again later.
        public static let unavailable = Code(rawValue: "unavailable")
    }

    public let code: Code
    /// For a developer or a log.
    public let reason: String

    /// For an app's own `PlatformAttestation`, and for tests.
    public init(_ code: Code, _ reason: String) {
        self.code = code
        self.reason = reason
    }

    public var description: String { reason }
}
