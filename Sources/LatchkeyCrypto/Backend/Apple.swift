#if canImport(CryptoKit)
    import CommonCrypto
    import CryptoKit
    import LatchkeyCoding
    import Security

    typealias Backend = Apple

    /// Hashes, key derivation and randomness from CryptoKit, CommonCrypto and Security.
    enum Apple {
        static func digest(_ message: [UInt8], _ hash: Hash) -> [UInt8] {
            func digest<Function: HashFunction>(_: Function.Type) -> [UInt8] { Array(Function.hash(data: message)) }
            return digest(function(hash))
        }

        static func hmac(_ message: [UInt8], key: [UInt8], _ hash: Hash) -> [UInt8] {
            func code<Function: HashFunction>(_: Function.Type) -> [UInt8] {
                Array(HMAC<Function>.authenticationCode(for: message, using: SymmetricKey(data: key)))
            }
            return code(function(hash))
        }

        static func hkdf(_ secret: [UInt8], salt: [UInt8], info: [UInt8], byteCount: Int, _ hash: Hash) throws
            -> [UInt8]
        {
            func derive<Function: HashFunction>(_: Function.Type) -> [UInt8] {
                HKDF<Function>.deriveKey(
                    inputKeyMaterial: SymmetricKey(data: secret), salt: salt, info: info, outputByteCount: byteCount
                ).withUnsafeBytes { Array($0) }
            }
            // CryptoKit would stop the process instead.
            try check("key derivation", (1...255 * hash.byteCount).contains(byteCount))
            return derive(function(hash))
        }

        static func pbkdf2(_ password: [UInt8], salt: [UInt8], rounds: Int, byteCount: Int, _ hash: Hash) throws
            -> [UInt8]
        {
            let function =
                switch hash {
                case .insecureSHA1: kCCPRFHmacAlgSHA1
                case .sha256: kCCPRFHmacAlgSHA256
                case .sha384: kCCPRFHmacAlgSHA384
                case .sha512: kCCPRFHmacAlgSHA512
                }
            var output = [UInt8](repeating: 0, count: byteCount)
            let status = CCKeyDerivationPBKDF(
                CCPBKDFAlgorithm(kCCPBKDF2), password.map(CChar.init(truncatingIfNeeded:)), password.count, salt,
                salt.count,
                CCPseudoRandomAlgorithm(function), UInt32(clamping: rounds), &output, byteCount)
            try check("key derivation", status == kCCSuccess)
            return output
        }

        static func randomBytes(_ count: Int) -> [UInt8] {
            var output = [UInt8](repeating: 0, count: count)
            let status = SecRandomCopyBytes(kSecRandomDefault, count, &output)
            precondition(status == errSecSuccess, "the system has no source of randomness")
            return output
        }

        static func constantTimeEqual(_ left: [UInt8], _ right: [UInt8]) -> Bool {
            timingsafe_bcmp(left, right, min(left.count, right.count)) == 0
        }

        static func check(_ operation: String, _ succeeded: Bool) throws {
            guard succeeded else { throw CryptoFailure(operation) }
        }

        /// Reports CryptoKit's errors as the facade's own.
        static func attempt<Value>(_ operation: String, _ body: () throws -> Value?) throws -> Value {
            guard let value = try? body() else { throw CryptoFailure(operation) }
            return value
        }

        private static func function(_ hash: Hash) -> any HashFunction.Type {
            switch hash {
            case .insecureSHA1: Insecure.SHA1.self
            case .sha256: SHA256.self
            case .sha384: SHA384.self
            case .sha512: SHA512.self
            }
        }
    }
#endif
