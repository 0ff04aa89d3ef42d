import LatchkeyCoding
import LatchkeyCrypto

/// The PIN/UV auth protocols of CTAP 2.1, sections 6.5.6 and 6.5.7.
package enum PINProtocol: Int, Sendable {
    case one = 1
    case two = 2

    package var ctap: CBOR { .quantity(rawValue) }

    /// From the x coordinate of the agreed point. Protocol two's is an HMAC key, then an AES key.
    func deriveKey(from z: [UInt8]) throws -> [UInt8] {
        guard self == .two else { return z.sha256 }
        return try ["CTAP2 HMAC key", "CTAP2 AES key"].flatMap {
            try Hash.sha256.hkdf(z, salt: [UInt8](repeating: 0, count: 32), info: $0.bytes, byteCount: 32)
        }
    }

    /// `key` is a shared secret or a token.
    package func authenticate(_ message: [UInt8], key: [UInt8]) -> [UInt8] {
        switch self {
        case .one: Array(Hash.sha256.hmac(message, key: key).prefix(16))
        case .two: Hash.sha256.hmac(message, key: Array(key.prefix(32)))
        }
    }
}

/// What a client and a key have agreed on, to protect a PIN, a token or a salt on its way.
package struct PINSecret: Sendable {
    private static let zeroIV = [UInt8](repeating: 0, count: 16)

    package let pinProtocol: PINProtocol
    let key: [UInt8]
    var random: @Sendable (Int) -> [UInt8] = Random.bytes

    package func encrypt(_ plaintext: [UInt8]) throws -> [UInt8] {
        let iv = pinProtocol == .one ? Self.zeroIV : random(16)
        let ciphertext = try AES.CBC.encrypt(plaintext, key: key.suffix(32), iv: iv, padded: false)
        return pinProtocol == .one ? ciphertext : iv + ciphertext
    }

    package func decrypt(_ message: [UInt8]) throws -> [UInt8] {
        let ivSize = pinProtocol == .one ? 0 : 16
        guard message.count > ivSize, message.count.isMultiple(of: 16) else {
            throw MalformedInput("an encrypted value has the wrong length")
        }
        let iv = pinProtocol == .one ? Self.zeroIV : Array(message.prefix(16))
        return try AES.CBC.decrypt(Array(message.dropFirst(ivSize)), key: key.suffix(32), iv: iv, padded: false)
    }

    package func authenticate(_ message: [UInt8]) -> [UInt8] {
        pinProtocol.authenticate(message, key: key)
    }
}

extension PINSecret {
    /// `peer` is a COSE key, which must be a point on P-256.
    package init(_ pinProtocol: PINProtocol, own: PrivateKey, peer: CBOR) throws {
        let peer = try PublicKey(cose: peer)
        guard peer.curve == .p256 else { throw MalformedInput("the key agreement is not on P-256") }
        self.init(pinProtocol: pinProtocol, key: try pinProtocol.deriveKey(from: own.sharedSecret(with: peer)))
    }
}

extension PrivateKey {
    /// The public key as CTAP labels it: ECDH-ES+HKDF-256, whatever is really derived.
    package var keyAgreement: CBOR { publicKey.cose(algorithm: COSEAlgorithm(rawValue: -25)) }
}
