import LatchkeyCoding
import LatchkeyCrypto

/// A signature algorithm of the FIDO registry. All of those supported hash with SHA-256.
package struct UAFAlgorithm: Sendable, Equatable {
    package static let p256DER: UInt16 = 2
    package static let rawPointEncoding: UInt16 = 0x100

    private let scheme: SignatureScheme
    private let curve: Curve?

    /// Two numbers that differ only in how they encode a signature give equal values.
    package init?(_ number: UInt16) {
        switch number {
        case 1, 2: (scheme, curve) = (.ecdsa(.sha256), .p256)
        case 3, 4: (scheme, curve) = (.rsaPSS(.sha256), nil)
        case 5, 6: (scheme, curve) = (.ecdsa(.sha256), .secp256k1)
        case 8, 9: (scheme, curve) = (.rsaPKCS1(.sha256), nil)
        default: return nil
        }
    }

    /// Real authenticators mislabel the encoding of their signatures, so either is read. The mathematics is the same.
    package func isValidSignature(_ signature: [UInt8], of message: [UInt8], by key: PublicKey) -> Bool {
        guard suits(key) else { return false }
        let readings: [[UInt8]?]
        if let curve {
            readings = [signature, try? ECDSASignature.raw(fromDER: signature, curve: curve)]
                .map { $0.flatMap { try? ECDSASignature.der(fromRaw: $0, curve: curve) } }
        } else {
            readings = [try? DER(decoding: signature).content(.octetString), signature]
        }
        return readings.contains { $0.map { key.isValidSignature($0, of: message, scheme: scheme) } ?? false }
    }

    package func publicKey(_ bytes: [UInt8], encoding: UInt16) throws -> PublicKey {
        let key: PublicKey
        switch (encoding, curve) {
        case (Self.rawPointEncoding, let curve?): key = try PublicKey(.elliptic(curve, point: bytes))
        case (0x101, .some): key = try PublicKey(spki: bytes)
        case (0x102, nil):
            key = try PublicKey(.rsa(modulus: Array(bytes.prefix(256)), exponent: Array(bytes.dropFirst(256))))
        // Some vendors put a SubjectPublicKeyInfo under the number of the bare structure.
        case (0x103, nil): key = try (try? PublicKey(spki: bytes)) ?? PublicKey(pkcs1: bytes)
        default: throw MalformedInput("the key encoding \(encoding) does not go with the signature algorithm")
        }
        guard suits(key) else { throw MalformedInput("the public key does not go with the signature algorithm") }
        return key
    }

    private func suits(_ key: PublicKey) -> Bool { scheme.suits(key) && key.curve == curve }
}
