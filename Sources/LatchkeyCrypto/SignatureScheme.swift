import LatchkeyCoding

package enum SignatureScheme: Sendable, Equatable {
    /// Signatures are DER; `ECDSASignature` converts.
    case ecdsa(Hash)
    case rsaPKCS1(Hash)
    /// MGF1 with the same hash, and a salt as long as the hash.
    case rsaPSS(Hash)
    case eddsa

    package var hash: Hash? {
        switch self {
        case .ecdsa(let hash), .rsaPKCS1(let hash), .rsaPSS(let hash): hash
        case .eddsa: nil
        }
    }

    /// A scheme is never tried with another family's key, whatever a message claims.
    package func suits(_ key: PublicKey) -> Bool {
        switch (self, key.material) {
        case (.ecdsa, .elliptic), (.rsaPKCS1, .rsa), (.rsaPSS, .rsa), (.eddsa, .edwards): true
        default: false
        }
    }
}

/// Converts between the two encodings of an ECDSA signature: DER, and r and s side by side.
package enum ECDSASignature {
    package static func der(fromRaw raw: [UInt8], curve: Curve) throws -> [UInt8] {
        let size = curve.coordinateByteCount
        guard raw.count == 2 * size else { throw MalformedInput("the signature has the wrong length for its curve") }
        return DER.sequence([.integer(magnitude: Array(raw[..<size])), .integer(magnitude: Array(raw[size...]))])
            .encoded
    }

    /// Also reads the loose DER of some devices, whose integers lack a leading zero.
    package static func raw(fromDER der: [UInt8], curve: Curve) throws -> [UInt8] {
        let size = curve.coordinateByteCount
        let numbers = try DER(decoding: der).children().map { try $0.magnitude() }
        guard numbers.count == 2, numbers.allSatisfy({ $0.count <= size }) else {
            throw MalformedInput("the signature is not two numbers of its curve")
        }
        return numbers[0].padded(to: size) + numbers[1].padded(to: size)
    }
}
