#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

#if canImport(CryptoKit)
    import CryptoKit
    import LatchkeyCoding
    import Security

    extension Apple {
        /// A key of the Security framework, or for Ed25519 of CryptoKit. Neither has secp256k1 or Ed448.
        ///
        /// A `SecKey` is never changed after it is made, which lets threads share it.
        struct Key: @unchecked Sendable {
            enum Storage {
                case system(SecKey)
                case edwardsPublic(Curve25519.Signing.PublicKey)
                case edwardsPrivate(Curve25519.Signing.PrivateKey)
            }

            let storage: Storage
            /// Nil for a key that is not on one of `Curve`'s.
            let curve: Curve?

            func verify(_ signature: [UInt8], of message: [UInt8], scheme: SignatureScheme) -> Bool {
                switch storage {
                case .system(let key):
                    guard let algorithm = Self.algorithm(scheme) else { return false }
                    return SecKeyVerifySignature(
                        key, algorithm, Data(message) as CFData, Data(signature) as CFData, nil)
                case .edwardsPublic(let key): return key.isValidSignature(signature, for: message)
                case .edwardsPrivate(let key): return key.publicKey.isValidSignature(signature, for: message)
                }
            }

            func sign(_ message: [UInt8], scheme: SignatureScheme) throws -> [UInt8] {
                try attempt("signing") {
                    if case .edwardsPrivate(let key) = storage { return Array(try key.signature(for: message)) }
                    guard case .system(let key) = storage, let algorithm = Self.algorithm(scheme) else { return nil }
                    return SecKeyCreateSignature(key, algorithm, Data(message) as CFData, nil).map { Array($0 as Data) }
                }
            }

            func agree(with peer: Key) throws -> [UInt8] {
                try attempt("key agreement") {
                    guard case .system(let own) = storage, case .system(let other) = peer.storage, curve == peer.curve
                    else { return nil }
                    let noParameters: [String: Any] = [:]
                    return SecKeyCopyKeyExchangeResult(
                        own, .ecdhKeyExchangeStandard, other, noParameters as CFDictionary, nil
                    )
                    .map { Array($0 as Data) }
                }
            }

            private static func algorithm(_ scheme: SignatureScheme) -> SecKeyAlgorithm? {
                switch scheme {
                case .ecdsa(.insecureSHA1): .ecdsaSignatureMessageX962SHA1
                case .ecdsa(.sha256): .ecdsaSignatureMessageX962SHA256
                case .ecdsa(.sha384): .ecdsaSignatureMessageX962SHA384
                case .ecdsa(.sha512): .ecdsaSignatureMessageX962SHA512
                case .rsaPKCS1(.insecureSHA1): .rsaSignatureMessagePKCS1v15SHA1
                case .rsaPKCS1(.sha256): .rsaSignatureMessagePKCS1v15SHA256
                case .rsaPKCS1(.sha384): .rsaSignatureMessagePKCS1v15SHA384
                case .rsaPKCS1(.sha512): .rsaSignatureMessagePKCS1v15SHA512
                case .rsaPSS(.insecureSHA1): .rsaSignatureMessagePSSSHA1
                case .rsaPSS(.sha256): .rsaSignatureMessagePSSSHA256
                case .rsaPSS(.sha384): .rsaSignatureMessagePSSSHA384
                case .rsaPSS(.sha512): .rsaSignatureMessagePSSSHA512
                case .eddsa: nil
                }
            }
        }
    }
#endif
