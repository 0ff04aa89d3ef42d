/// An entry of the IANA COSE Algorithms registry.
public struct COSEAlgorithm: RawRepresentable, Sendable, Hashable {
    public let rawValue: Int64

    public init(rawValue: Int64) {
        self.rawValue = rawValue
    }

    public static let es256 = Self(rawValue: -7)
    public static let es384 = Self(rawValue: -35)
    public static let es512 = Self(rawValue: -36)
    public static let eddsa = Self(rawValue: -8)
    public static let ed25519 = Self(rawValue: -19)
    public static let ed448 = Self(rawValue: -53)
    public static let rs256 = Self(rawValue: -257)
    public static let rs384 = Self(rawValue: -258)
    public static let rs512 = Self(rawValue: -259)
    public static let ps256 = Self(rawValue: -37)
    public static let ps384 = Self(rawValue: -38)
    public static let ps512 = Self(rawValue: -39)
    package static let insecureRS1 = Self(rawValue: -65535)

    /// Nil for an algorithm that is not supported.
    package var scheme: SignatureScheme? {
        switch self {
        case .es256: .ecdsa(.sha256)
        case .es384: .ecdsa(.sha384)
        case .es512: .ecdsa(.sha512)
        case .eddsa, .ed25519, .ed448: .eddsa
        case .rs256: .rsaPKCS1(.sha256)
        case .rs384: .rsaPKCS1(.sha384)
        case .rs512: .rsaPKCS1(.sha512)
        case .ps256: .rsaPSS(.sha256)
        case .ps384: .rsaPSS(.sha384)
        case .ps512: .rsaPSS(.sha512)
        case .insecureRS1: .rsaPKCS1(.insecureSHA1)
        default: nil
        }
    }

    /// WebAuthn ties each of these algorithms to one curve.
    package func suits(_ key: PublicKey) -> Bool {
        switch key.material {
        case .elliptic(.p256, _): self == .es256
        case .elliptic(.p384, _): self == .es384
        case .elliptic(.p521, _): self == .es512
        case .elliptic(.secp256k1, _): false
        case .edwards(let curve, _): curve == .ed448 ? self == .ed448 : self == .eddsa || self == .ed25519
        case .rsa: scheme?.suits(key) ?? false
        }
    }
}
