#if canImport(COpenSSL)
    import COpenSSL
    import LatchkeyCoding

    extension OpenSSL {
        /// An `EVP_PKEY`. It is never changed after it is made, which lets threads share it.
        final class Key: @unchecked Sendable {
            // Copying a curve's parameters is thirty times faster than decoding a SubjectPublicKeyInfo.
            private static let curveParameters: [Curve: Key] = Curve.allCases.reduce(into: [:]) {
                $0[$1] = Key(owning: generate("EC", group: $1.rawValue, parametersOnly: true))
            }

            private let pointer: OpaquePointer
            /// For ECDSA, in which each signature draws its own nonce. Nil for a public key.
            private let signers: Contexts?

            private init?(owning pointer: OpaquePointer?, isPrivate: Bool = false) {
                guard passed(pointer != nil), let pointer else { return nil }
                self.pointer = pointer
                signers = isPrivate ? Self.signers(of: pointer) : nil
            }

            deinit { EVP_PKEY_free(pointer) }

            convenience init?(_ material: PublicKey.Material) {
                switch material {
                case .elliptic(let curve, let point):
                    guard let parameters = Self.curveParameters[curve] else { return nil }
                    self.init(owning: EVP_PKEY_new())
                    // Setting the point also checks that it is on the curve.
                    guard
                        passed(
                            EVP_PKEY_copy_parameters(pointer, parameters.pointer) == 1
                                && EVP_PKEY_set1_encoded_public_key(pointer, point, point.count) == 1)
                    else { return nil }
                case .rsa:
                    self.init(
                        owning: Self.decode(material.subjectPublicKey) { d2i_PublicKey(EVP_PKEY_RSA, nil, $0, $1) })
                case .edwards(let curve, let point):
                    self.init(owning: EVP_PKEY_new_raw_public_key_ex(nil, curve.rawValue, nil, point, point.count))
                }
            }

            convenience init?(privateDER: [UInt8]) {
                self.init(owning: Self.decode(privateDER) { d2i_AutoPrivateKey(nil, $0, $1) }, isPrivate: true)
            }

            init(generating kind: PrivateKey.Kind) throws {
                let generated =
                    switch kind {
                    case .elliptic(let curve): Self.generate("EC", group: curve.rawValue)
                    case .rsa(let bits): Self.generate("RSA", bits: Int32(clamping: bits))
                    case .edwards(let curve): Self.generate(curve.rawValue)
                    }
                guard passed(generated != nil), let generated else { throw CryptoFailure("key generation") }
                pointer = generated
                signers = Self.signers(of: generated)
            }

            func spki() throws -> [UInt8] {
                try Self.encode { i2d_PUBKEY(pointer, $0) }
            }

            func pkcs8() throws -> [UInt8] {
                let info = EVP_PKEY2PKCS8(pointer)
                defer { PKCS8_PRIV_KEY_INFO_free(info) }
                return try Self.encode { i2d_PKCS8_PRIV_KEY_INFO(info, $0) }
            }

            func verify(_ signature: [UInt8], of message: [UInt8], scheme: SignatureScheme) -> Bool {
                // ECDSA is the hot path, and OpenSSL's calls that also hash look the hash up by name.
                if case .ecdsa(let hash) = scheme {
                    guard let context = EVP_PKEY_CTX_new_from_pkey(nil, pointer, nil) else { return passed(false) }
                    defer { EVP_PKEY_CTX_free(context) }
                    let hashed = digest(message, hash)
                    return passed(
                        EVP_PKEY_verify_init(context) == 1
                            && EVP_PKEY_verify(context, signature, signature.count, hashed, hashed.count) == 1)
                }
                return withContext(scheme, start: EVP_DigestVerifyInit) {
                    EVP_DigestVerify($0, signature, signature.count, message, message.count) == 1
                }
            }

            func sign(_ message: [UInt8], scheme: SignatureScheme) throws -> [UInt8] {
                var count = Int(EVP_PKEY_get_size(pointer))
                var signature = [UInt8](zeros: count)
                let signed =
                    if case .ecdsa(let hash) = scheme {
                        signers?.use {
                            EVP_PKEY_sign($0, &signature, &count, digest(message, hash), hash.byteCount) == 1
                        } ?? false
                    } else {
                        withContext(scheme, start: EVP_DigestSignInit) {
                            EVP_DigestSign($0, &signature, &count, message, message.count) == 1
                        }
                    }
                try check("signing", signed)
                signature.removeLast(signature.count - count)
                return signature
            }

            func agree(with peer: Key) throws -> [UInt8] {
                let context = EVP_PKEY_CTX_new_from_pkey(nil, pointer, nil)
                defer { EVP_PKEY_CTX_free(context) }
                var count = Int(EVP_PKEY_get_size(pointer))
                var secret = [UInt8](repeating: 0, count: count)
                try check(
                    "key agreement",
                    EVP_PKEY_derive_init(context) == 1 && EVP_PKEY_derive_set_peer(context, peer.pointer) == 1
                        && EVP_PKEY_derive(context, &secret, &count) == 1)
                return Array(secret.prefix(count))
            }

            private static func signers(of key: OpaquePointer) -> Contexts {
                let make = { () -> OpaquePointer? in
                    guard let context = EVP_PKEY_CTX_new_from_pkey(nil, key, nil) else { return nil }
                    if EVP_PKEY_sign_init(context) == 1 { return context }
                    EVP_PKEY_CTX_free(context)
                    return nil
                }
                return Contexts(make: make, free: EVP_PKEY_CTX_free)
            }

            private typealias Start = (
                OpaquePointer?, UnsafeMutablePointer<OpaquePointer?>?, OpaquePointer?, OpaquePointer?, OpaquePointer?
            ) -> Int32

            private func withContext(_ scheme: SignatureScheme, start: Start, _ body: (OpaquePointer) -> Bool) -> Bool {
                guard let context = EVP_MD_CTX_new() else { return false }
                defer { EVP_MD_CTX_free(context) }
                var keyContext: OpaquePointer?
                var ready = start(context, &keyContext, scheme.hash.flatMap(method), nil, pointer) == 1
                if ready, case .rsaPSS = scheme {
                    ready =
                        EVP_PKEY_CTX_set_rsa_padding(keyContext, RSA_PKCS1_PSS_PADDING) == 1
                        && EVP_PKEY_CTX_set_rsa_pss_saltlen(keyContext, RSA_PSS_SALTLEN_DIGEST) == 1
                }
                return passed(ready && body(context))
            }

            private static func generate(
                _ family: String, group: String? = nil, bits: Int32? = nil, parametersOnly: Bool = false
            ) -> OpaquePointer? {
                let context = EVP_PKEY_CTX_new_from_name(nil, family, nil)
                defer { EVP_PKEY_CTX_free(context) }
                var key: OpaquePointer?
                guard (parametersOnly ? EVP_PKEY_paramgen_init(context) : EVP_PKEY_keygen_init(context)) == 1,
                    group.map({ EVP_PKEY_CTX_set_group_name(context, $0) }) ?? 1 == 1,
                    bits.map({ EVP_PKEY_CTX_set_rsa_keygen_bits(context, $0) }) ?? 1 == 1,
                    EVP_PKEY_generate(context, &key) == 1
                else { return nil }
                return key
            }

            private static func decode(
                _ der: [UInt8], _ read: (UnsafeMutablePointer<UnsafePointer<UInt8>?>, Int) -> OpaquePointer?
            ) -> OpaquePointer? {
                der.withUnsafeBufferPointer { buffer in
                    var cursor = buffer.baseAddress
                    return read(&cursor, buffer.count)
                }
            }

            private static func encode(_ write: (UnsafeMutablePointer<UnsafeMutablePointer<UInt8>?>) -> Int32) throws
                -> [UInt8]
            {
                var allocated: UnsafeMutablePointer<UInt8>?
                let count = Int(write(&allocated))
                try check("key encoding", count > 0)
                defer { CRYPTO_clear_free(allocated, count, nil, 0) }
                return Array(UnsafeBufferPointer(start: allocated, count: count))
            }
        }
    }
#endif
