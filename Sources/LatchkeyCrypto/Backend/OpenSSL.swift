#if canImport(COpenSSL)
    import COpenSSL
    import LatchkeyCoding

    typealias Backend = OpenSSL

    /// Hashes, key derivation and randomness from OpenSSL 3.
    ///
    /// The calls that cannot throw fail only when the library itself is broken or memory has run out. No input causes
    /// that, and going on with a zeroed digest or key would be worse than stopping.
    enum OpenSSL {
        // Fetching by name on every call takes a lock and costs more than a short hash.
        private nonisolated(unsafe) static let digests: [Hash: OpaquePointer] = [
            .insecureSHA1: "SHA1", .sha256: "SHA256", .sha384: "SHA384", .sha512: "SHA512",
        ].compactMapValues { (name: String) in EVP_MD_fetch(nil, name, nil) }

        static func method(_ hash: Hash) -> OpaquePointer? { digests[hash] }

        static func digest(_ message: [UInt8], _ hash: Hash) -> [UInt8] {
            var output = [UInt8](zeros: hash.byteCount)
            let status = EVP_Digest(message, message.count, &output, nil, method(hash), nil)
            precondition(status == 1, "OpenSSL cannot hash")
            return output
        }

        /// OpenSSL's one-call HMAC looks both algorithms up by name.
        private static let hmacContexts: [Hash: Contexts] = digests.mapValues { digest in
            Contexts(make: { latchkey_new_hmac(digest) }, free: EVP_MAC_CTX_free)
        }

        static func hmac(_ message: [UInt8], key: [UInt8], _ hash: Hash) -> [UInt8] {
            // Given no key, a context would go on with its last one. To HMAC, one zero is the same as an empty key.
            let key = key.isEmpty ? [0] : key
            var (output, count) = ([UInt8](zeros: hash.byteCount), 0)
            let isDone = hmacContexts[hash]?.use { context in
                EVP_MAC_init(context, key, key.count, nil) == 1 && EVP_MAC_update(context, message, message.count) == 1
                    && EVP_MAC_final(context, &output, &count, hash.byteCount) == 1
            }
            precondition(isDone == true, "OpenSSL cannot compute an HMAC")
            return output
        }

        static func hkdf(_ secret: [UInt8], salt: [UInt8], info: [UInt8], byteCount: Int, _ hash: Hash) throws
            -> [UInt8]
        {
            let context = EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nil)
            defer { EVP_PKEY_CTX_free(context) }
            var output = [UInt8](zeros: byteCount)
            var count = byteCount
            try check(
                "key derivation",
                EVP_PKEY_derive_init(context) == 1 && EVP_PKEY_CTX_set_hkdf_md(context, method(hash)) == 1
                    && EVP_PKEY_CTX_set1_hkdf_key(context, secret, Int32(clamping: secret.count)) == 1
                    && (salt.isEmpty || EVP_PKEY_CTX_set1_hkdf_salt(context, salt, Int32(clamping: salt.count)) == 1)
                    && (info.isEmpty || EVP_PKEY_CTX_add1_hkdf_info(context, info, Int32(clamping: info.count)) == 1)
                    && EVP_PKEY_derive(context, &output, &count) == 1)
            return output
        }

        static func pbkdf2(_ password: [UInt8], salt: [UInt8], rounds: Int, byteCount: Int, _ hash: Hash) throws
            -> [UInt8]
        {
            var output = [UInt8](zeros: byteCount)
            let status = PKCS5_PBKDF2_HMAC(
                password.map(CChar.init(truncatingIfNeeded:)), Int32(clamping: password.count), salt,
                Int32(clamping: salt.count), Int32(clamping: rounds), method(hash), Int32(clamping: byteCount), &output)
            try check("key derivation", status == 1)
            return output
        }

        static func randomBytes(_ count: Int) -> [UInt8] {
            var output = [UInt8](zeros: count)
            let status = RAND_bytes_ex(nil, &output, count, 0)
            precondition(status == 1, "OpenSSL has no source of randomness")
            return output
        }

        static func constantTimeEqual(_ left: [UInt8], _ right: [UInt8]) -> Bool {
            CRYPTO_memcmp(left, right, min(left.count, right.count)) == 0
        }

        static func check(_ operation: String, _ succeeded: Bool) throws {
            guard passed(succeeded) else { throw CryptoFailure(operation) }
        }

        /// A failure leaves entries in the thread's error queue, where libcurl would take them for its own.
        static func passed(_ succeeded: Bool) -> Bool {
            if !succeeded { ERR_clear_error() }
            return succeeded
        }
    }
#endif
