#if canImport(CryptoKit)
    import CommonCrypto
    import CryptoKit
    import LatchkeyCoding

    extension Apple {
        static func sealGCM(_ plaintext: [UInt8], key: [UInt8], nonce: [UInt8], context: [UInt8]) throws -> [UInt8] {
            try attempt("encryption") {
                let box = try CryptoKit.AES.GCM.seal(
                    plaintext, using: aesKey(key), nonce: gcmNonce(nonce), authenticating: context)
                return Array(box.ciphertext) + box.tag
            }
        }

        static func openGCM(_ ciphertext: [UInt8], tag: [UInt8], key: [UInt8], nonce: [UInt8], context: [UInt8]) throws
            -> [UInt8]
        {
            try attempt("decryption") {
                let box = try CryptoKit.AES.GCM.SealedBox(nonce: gcmNonce(nonce), ciphertext: ciphertext, tag: tag)
                return Array(try CryptoKit.AES.GCM.open(box, using: aesKey(key), authenticating: context))
            }
        }

        static func cbc(_ input: [UInt8], key: [UInt8], iv: [UInt8], padded: Bool, encrypting: Bool) throws -> [UInt8] {
            let (operation, room) = (encrypting ? "encryption" : "decryption", input.count + kCCBlockSizeAES128)
            // CommonCrypto reads a whole block of IV, however short the array is.
            try check(operation, [16, 32].contains(key.count) && iv.count == kCCBlockSizeAES128)
            var (output, count) = ([UInt8](repeating: 0, count: room), 0)
            let status = CCCrypt(
                CCOperation(encrypting ? kCCEncrypt : kCCDecrypt), CCAlgorithm(kCCAlgorithmAES),
                CCOptions(padded && encrypting ? kCCOptionPKCS7Padding : 0), key, key.count, iv, input, input.count,
                &output, room, &count)
            try check(operation, status == kCCSuccess)
            output.removeLast(room - count)
            guard padded, !encrypting else { return output }
            // CommonCrypto lets wrong padding pass, where OpenSSL refuses it.
            let padding = Int(output.last ?? 0)
            try check(operation, (1...16).contains(padding) && output.suffix(padding).allSatisfy { $0 == padding })
            return output.dropLast(padding)
        }

        static func keyWrap(_ input: [UInt8], key: [UInt8], wrapping: Bool) throws -> [UInt8] {
            try check("key wrapping", input.count >= (wrapping ? 16 : 24) && input.count.isMultiple(of: 8))
            return try attempt("key wrapping") {
                if wrapping {
                    return Array(try CryptoKit.AES.KeyWrap.wrap(SymmetricKey(data: input), using: aesKey(key)))
                }
                return try CryptoKit.AES.KeyWrap.unwrap(input, using: aesKey(key)).withUnsafeBytes { Array($0) }
            }
        }

        private static func aesKey(_ bytes: [UInt8]) throws -> SymmetricKey {
            try check("reading a key", [16, 32].contains(bytes.count))
            return SymmetricKey(data: bytes)
        }

        private static func gcmNonce(_ bytes: [UInt8]) throws -> CryptoKit.AES.GCM.Nonce {
            try check("reading a nonce", bytes.count == AES.GCM.nonceByteCount)
            return try CryptoKit.AES.GCM.Nonce(data: bytes)
        }
    }
#endif
