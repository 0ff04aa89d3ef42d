/// How much is proven about the authenticator that holds a credential.
public struct AttestationTrust: RawRepresentable, Sendable, Hashable {
    public let rawValue: String

    public init(rawValue: String) {
        self.rawValue = rawValue
    }

    /// There was no attestation.
    public static let absent = Self(rawValue: "none")
    /// The credential's own key signed, which says nothing about the model.
    public static let selfSigned = Self(rawValue: "self")
    /// The statement is sound, and its certificates lead to no trusted root.
    public static let untrusted = Self(rawValue: "untrusted")
    /// The statement is sound, and its certificates lead to a root of the policy or of the model's metadata.
    public static let trusted = Self(rawValue: "trusted")
}
