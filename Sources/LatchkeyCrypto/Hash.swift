package enum Hash: Sendable, CaseIterable {
    /// Broken for collisions. Only for formats that leave no choice.
    case insecureSHA1
    case sha256, sha384, sha512

    package var byteCount: Int {
        switch self {
        case .insecureSHA1: 20
        case .sha256: 32
        case .sha384: 48
        case .sha512: 64
        }
    }

    package func digest(_ message: [UInt8]) -> [UInt8] {
        Backend.digest(message, self)
    }

    package func hmac(_ message: [UInt8], key: [UInt8]) -> [UInt8] {
        Backend.hmac(message, key: key, self)
    }

    package func hkdf(_ secret: [UInt8], salt: [UInt8] = [], info: [UInt8], byteCount: Int) throws -> [UInt8] {
        try Backend.hkdf(secret, salt: salt, info: info, byteCount: byteCount, self)
    }

    package func pbkdf2(_ password: [UInt8], salt: [UInt8], rounds: Int, byteCount: Int) throws -> [UInt8] {
        try Backend.pbkdf2(password, salt: salt, rounds: rounds, byteCount: byteCount, self)
    }
}

extension [UInt8] {
    package var sha256: [UInt8] { Hash.sha256.digest(self) }

    /// Takes the same time wherever the two differ. The length is not hidden.
    package func isSameSecret(as other: [UInt8]) -> Bool {
        count == other.count && Backend.constantTimeEqual(self, other)
    }
}
