import LatchkeyCoding

/// A private key in this process's memory.
package struct PrivateKey: Sendable {
    package enum Kind: Sendable {
        case elliptic(Curve)
        case rsa(bits: Int)
        case edwards(EdwardsCurve)

        package static let p256 = Kind.elliptic(.p256)
    }

    package let publicKey: PublicKey
    private let handle: Backend.Key

    package init(generating kind: Kind) throws {
        try self.init(Backend.Key(generating: kind))
    }

    package init(pkcs8: [UInt8]) throws {
        guard let handle = Backend.Key(privateDER: pkcs8) else { throw MalformedInput("the private key is not valid") }
        try self.init(handle)
    }

    package init(curve: Curve, scalar: [UInt8]) throws {
        let key = DER.sequence([.integer(magnitude: [1]), DER(.octetString, scalar)])
        let algorithm = DER.sequence([.oid(1, 2, 840, 10045, 2, 1), curve.oid])
        try self.init(
            pkcs8: DER.sequence([.integer(magnitude: []), algorithm, DER(.octetString, key.encoded)]).encoded)
    }

    private init(_ handle: Backend.Key) throws {
        self.handle = handle
        publicKey = try PublicKey(spki: handle.spki())
    }

    package func pkcs8() throws -> [UInt8] {
        try handle.pkcs8()
    }

    package func signature(of message: [UInt8], scheme: SignatureScheme) throws -> [UInt8] {
        guard scheme.suits(publicKey) else { throw CryptoFailure("signing with a key of another family") }
        return try handle.sign(message, scheme: scheme)
    }

    /// The x coordinate that ECDH agrees on. Derive keys from it; it is not one itself.
    package func sharedSecret(with peer: PublicKey) throws -> [UInt8] {
        try handle.agree(with: peer.handle)
    }
}
