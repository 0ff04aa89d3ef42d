import LatchkeyCoding

/// AES with a key of 16 or 32 bytes.
package enum AES {
    package enum GCM {
        package static let nonceByteCount = 12
        package static let tagByteCount = 16

        /// Returns nonce, ciphertext and tag, joined. Leave out the nonce to get a fresh one.
        package static func seal(
            _ plaintext: [UInt8], key: [UInt8], authenticating context: [UInt8] = [],
            nonce: [UInt8] = Random.bytes(nonceByteCount)
        ) throws -> [UInt8] {
            try nonce + Backend.sealGCM(plaintext, key: key, nonce: nonce, context: context)
        }

        package static func open(_ sealed: [UInt8], key: [UInt8], authenticating context: [UInt8] = []) throws
            -> [UInt8]
        {
            guard sealed.count >= nonceByteCount + tagByteCount else { throw CryptoFailure("decryption") }
            return try Backend.openGCM(
                Array(sealed.dropFirst(nonceByteCount).dropLast(tagByteCount)), tag: Array(sealed.suffix(tagByteCount)),
                key: key, nonce: Array(sealed.prefix(nonceByteCount)), context: context)
        }
    }

    /// Not authenticated: check a MAC before decrypting. `padded` means PKCS #7.
    package enum CBC {
        package static func encrypt(_ plaintext: [UInt8], key: [UInt8], iv: [UInt8], padded: Bool) throws -> [UInt8] {
            try Backend.cbc(plaintext, key: key, iv: iv, padded: padded, encrypting: true)
        }

        package static func decrypt(_ ciphertext: [UInt8], key: [UInt8], iv: [UInt8], padded: Bool) throws -> [UInt8] {
            try Backend.cbc(ciphertext, key: key, iv: iv, padded: padded, encrypting: false)
        }
    }

    /// RFC 3394.
    package enum KeyWrap {
        package static func wrap(_ secret: [UInt8], key: [UInt8]) throws -> [UInt8] {
            try Backend.keyWrap(secret, key: key, wrapping: true)
        }

        package static func unwrap(_ wrapped: [UInt8], key: [UInt8]) throws -> [UInt8] {
            try Backend.keyWrap(wrapped, key: key, wrapping: false)
        }
    }
}
