#if canImport(COpenSSL)
    import COpenSSL

    extension OpenSSL {
        static func sealGCM(_ plaintext: [UInt8], key: [UInt8], nonce: [UInt8], context: [UInt8]) throws -> [UInt8] {
            let cipher = try Cipher(mode: "GCM", key: key, iv: nonce, encrypting: true)
            try cipher.authenticate(context)
            let ciphertext = try cipher.finish(plaintext)
            var tag = [UInt8](repeating: 0, count: AES.GCM.tagByteCount)
            try cipher.control(EVP_CTRL_GCM_GET_TAG, &tag)
            return ciphertext + tag
        }

        static func openGCM(_ ciphertext: [UInt8], tag: [UInt8], key: [UInt8], nonce: [UInt8], context: [UInt8]) throws
            -> [UInt8]
        {
            let cipher = try Cipher(mode: "GCM", key: key, iv: nonce, encrypting: false)
            var tag = tag
            try cipher.control(EVP_CTRL_GCM_SET_TAG, &tag)
            try cipher.authenticate(context)
            return try cipher.finish(ciphertext)
        }

        static func cbc(_ input: [UInt8], key: [UInt8], iv: [UInt8], padded: Bool, encrypting: Bool) throws -> [UInt8] {
            let cipher = try Cipher(mode: "CBC", key: key, iv: iv, encrypting: encrypting)
            EVP_CIPHER_CTX_set_padding(cipher.context, padded ? 1 : 0)
            return try cipher.finish(input)
        }

        static func keyWrap(_ input: [UInt8], key: [UInt8], wrapping: Bool) throws -> [UInt8] {
            try check("key wrapping", input.count >= 16)
            let standardIV = [UInt8](repeating: 0xA6, count: 8)
            return try Cipher(mode: "WRAP", key: key, iv: standardIV, encrypting: wrapping).finish(input)
        }
    }

    private final class Cipher {
        private nonisolated(unsafe) static let methods: [String: OpaquePointer] = ["GCM", "CBC", "WRAP"]
            .flatMap { ["AES-128-\($0)", "AES-256-\($0)"] }
            .reduce(into: [:]) { $0[$1] = EVP_CIPHER_fetch(nil, $1, nil) }

        let context = EVP_CIPHER_CTX_new()
        private let operation: String

        init(mode: String, key: [UInt8], iv: [UInt8], encrypting: Bool) throws {
            operation = encrypting ? "encryption" : "decryption"
            let method = Self.methods["AES-\(key.count * 8)-\(mode)"]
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
            var body = [UInt8](repeating: 0, count: input.count + blockRoom)
            var tail = [UInt8](repeating: 0, count: blockRoom)
            var (bodyCount, tailCount): (Int32, Int32) = (0, 0)
            try OpenSSL.check(
                operation,
                EVP_CipherUpdate(context, &body, &bodyCount, input, length(of: input)) == 1 && bodyCount >= 0
                    && EVP_CipherFinal_ex(context, &tail, &tailCount) == 1)
            return Array(body.prefix(Int(bodyCount)) + tail.prefix(Int(tailCount)))
        }

        private func length(of bytes: [UInt8]) throws -> Int32 {
            guard let length = Int32(exactly: bytes.count) else { throw CryptoFailure(operation) }
            return length
        }
    }
#endif
