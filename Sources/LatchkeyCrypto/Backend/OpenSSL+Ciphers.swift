#if canImport(COpenSSL)
    import COpenSSL
    import LatchkeyCoding

    extension OpenSSL {
        static func sealGCM(_ plaintext: [UInt8], key: [UInt8], nonce: [UInt8], context: [UInt8]) throws -> [UInt8] {
            let cipher = try Cipher(mode: .gcm, key: key, iv: nonce, encrypting: true)
            try cipher.authenticate(context)
            var sealed = try cipher.finish(plaintext)
            var tag = [UInt8](zeros: AES.GCM.tagByteCount)
            try cipher.control(EVP_CTRL_GCM_GET_TAG, &tag)
            sealed += tag
            return sealed
        }

        static func openGCM(_ ciphertext: [UInt8], tag: [UInt8], key: [UInt8], nonce: [UInt8], context: [UInt8]) throws
            -> [UInt8]
        {
            let cipher = try Cipher(mode: .gcm, key: key, iv: nonce, encrypting: false)
            var tag = tag
            try cipher.control(EVP_CTRL_GCM_SET_TAG, &tag)
            try cipher.authenticate(context)
            return try cipher.finish(ciphertext)
        }

        static func cbc(_ input: [UInt8], key: [UInt8], iv: [UInt8], padded: Bool, encrypting: Bool) throws -> [UInt8] {
            let cipher = try Cipher(mode: .cbc, key: key, iv: iv, encrypting: encrypting)
            EVP_CIPHER_CTX_set_padding(cipher.context, padded ? 1 : 0)
            return try cipher.finish(input)
        }

        static func keyWrap(_ input: [UInt8], key: [UInt8], wrapping: Bool) throws -> [UInt8] {
            try check("key wrapping", input.count >= 16)
            let standardIV = [UInt8](repeating: 0xA6, count: 8)
            return try Cipher(mode: .wrap, key: key, iv: standardIV, encrypting: wrapping).finish(input)
        }
    }

    private final class Cipher {
        enum Mode: String, CaseIterable {
            case gcm = "GCM"
            case cbc = "CBC"
            case wrap = "WRAP"
        }

        private nonisolated(unsafe) static let methods128 = methods(bits: 128)
        private nonisolated(unsafe) static let methods256 = methods(bits: 256)

        private static func methods(bits: Int) -> [Mode: OpaquePointer] {
            Mode.allCases.reduce(into: [:]) { $0[$1] = EVP_CIPHER_fetch(nil, "AES-\(bits)-\($1.rawValue)", nil) }
        }

        let context = EVP_CIPHER_CTX_new()
        private let operation: String

        init(mode: Mode, key: [UInt8], iv: [UInt8], encrypting: Bool) throws {
            operation = encrypting ? "encryption" : "decryption"
            let method = key.count == 32 ? Self.methods256[mode] : key.count == 16 ? Self.methods128[mode] : nil
            try OpenSSL.check(
                operation,
                context != nil && method != nil && EVP_CIPHER_get_iv_length(method) == iv.count
                    && EVP_CipherInit_ex2(context, method, key, iv, encrypting ? 1 : 0, nil) == 1)
        }

        deinit { EVP_CIPHER_CTX_free(context) }

        func control(_ command: Int32, _ value: inout [UInt8]) throws {
            try OpenSSL.check(operation, EVP_CIPHER_CTX_ctrl(context, command, Int32(value.count), &value) == 1)
        }

        func authenticate(_ bytes: [UInt8]) throws {
            guard !bytes.isEmpty else { return }
            var count: Int32 = 0
            try OpenSSL.check(operation, EVP_CipherUpdate(context, nil, &count, bytes, length(of: bytes)) == 1)
        }

        func finish(_ input: [UInt8]) throws -> [UInt8] {
            let blockRoom = 32
            return try [UInt8](unsafeUninitializedCapacity: input.count + 2 * blockRoom) { output, count in
                var (bodyCount, tailCount): (Int32, Int32) = (0, 0)
                let start = output.baseAddress
                try OpenSSL.check(
                    operation,
                    EVP_CipherUpdate(context, start, &bodyCount, input, length(of: input)) == 1 && bodyCount >= 0
                        && EVP_CipherFinal_ex(context, start?.advanced(by: Int(bodyCount)), &tailCount) == 1)
                count = Int(bodyCount) + Int(tailCount)
            }
        }

        private func length(of bytes: [UInt8]) throws -> Int32 {
            guard let length = Int32(exactly: bytes.count) else { throw CryptoFailure(operation) }
            return length
        }
    }
#endif
