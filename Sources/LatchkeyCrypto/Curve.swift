import LatchkeyCoding

package enum Curve: String, Sendable, CaseIterable {
    case p256 = "P-256"
    case p384 = "P-384"
    case p521 = "P-521"
    case secp256k1

    package var coordinateByteCount: Int {
        switch self {
        case .p256, .secp256k1: 32
        case .p384: 48
        case .p521: 66
        }
    }

    var oid: DER {
        switch self {
        case .p256: Self.p256OID
        case .p384: .oid(1, 3, 132, 0, 34)
        case .p521: .oid(1, 3, 132, 0, 35)
        case .secp256k1: .oid(1, 3, 132, 0, 10)
        }
    }

    private static let p256OID = DER.oid(1, 2, 840, 10045, 3, 1, 7)
}

package enum EdwardsCurve: String, Sendable, CaseIterable {
    case ed25519 = "Ed25519"
    case ed448 = "Ed448"

    var oid: DER { self == .ed25519 ? .oid(1, 3, 101, 112) : .oid(1, 3, 101, 113) }
}

extension [UInt8] {
    /// A big-endian number, with zeros in front until it has this many bytes.
    func padded(to size: Int) -> [UInt8] {
        count >= size ? self : [UInt8](repeating: 0, count: size - count) + self
    }
}
