import LatchkeyCoding
internal import ReferenceCrypto
@_exported import StandInSupport

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

public protocol HashFunction { static var byteCount: Int { get } }
public enum SHA256: HashFunction { public static let byteCount = 32 }
public enum SHA384: HashFunction { public static let byteCount = 48 }
public enum SHA512: HashFunction { public static let byteCount = 64 }
public enum Insecure { public enum SHA1: HashFunction { public static let byteCount = 20 } }

extension HashFunction {
    static var reference: Hash { Hash.allCases.first { $0.byteCount == byteCount } ?? .sha256 }

    public static func hash(data: some DataProtocol) -> some Sequence<UInt8> { reference.digest(Array(data)) }
}

public struct SymmetricKey {
    let bytes: [UInt8]

    public init(data: some ContiguousBytes) { bytes = data.withUnsafeBytes { Array($0) } }

    public func withUnsafeBytes<Value>(_ body: (UnsafeRawBufferPointer) throws -> Value) rethrows -> Value {
        try bytes.withUnsafeBytes(body)
    }
}

public enum HMAC<Function: HashFunction> {
    public static func authenticationCode(for data: some DataProtocol, using key: SymmetricKey) -> some Sequence<UInt8>
    {
        Function.reference.hmac(Array(data), key: key.bytes)
    }
}

public enum HKDF<Function: HashFunction> {
    public static func deriveKey(
        inputKeyMaterial: SymmetricKey, salt: some DataProtocol, info: some DataProtocol, outputByteCount: Int
    ) -> SymmetricKey {
        let key = try? Function.reference.hkdf(
            inputKeyMaterial.bytes, salt: Array(salt), info: Array(info), byteCount: outputByteCount)
        return SymmetricKey(data: key ?? [])
    }
}

public enum AES {
    public enum GCM {
        public struct Nonce {
            let bytes: [UInt8]

            public init(data: some DataProtocol) throws { bytes = Array(data) }
        }

        public struct SealedBox {
            let nonce: Nonce
            public let ciphertext: Data
            public let tag: Data

            public init(nonce: Nonce, ciphertext: some DataProtocol, tag: some DataProtocol) throws {
                (self.nonce, self.ciphertext, self.tag) = (nonce, Data(ciphertext), Data(tag))
            }
        }

        public static func seal(
            _ message: some DataProtocol, using key: SymmetricKey, nonce: Nonce, authenticating data: some DataProtocol
        ) throws -> SealedBox {
            let sealed = try ReferenceCrypto.AES.GCM.seal(
                Array(message), key: key.bytes, authenticating: Array(data), nonce: nonce.bytes)
            return try SealedBox(nonce: nonce, ciphertext: sealed.dropFirst(12).dropLast(16), tag: sealed.suffix(16))
        }

        public static func open(_ box: SealedBox, using key: SymmetricKey, authenticating data: some DataProtocol)
            throws -> Data
        {
            Data(
                try ReferenceCrypto.AES.GCM.open(
                    box.nonce.bytes + Array(box.ciphertext + box.tag), key: key.bytes, authenticating: Array(data)))
        }
    }

    public enum KeyWrap {
        public static func wrap(_ keyToWrap: SymmetricKey, using key: SymmetricKey) throws -> Data {
            Data(try ReferenceCrypto.AES.KeyWrap.wrap(keyToWrap.bytes, key: key.bytes))
        }

        public static func unwrap(_ wrappedKey: some DataProtocol, using key: SymmetricKey) throws -> SymmetricKey {
            SymmetricKey(data: try ReferenceCrypto.AES.KeyWrap.unwrap(Array(wrappedKey), key: key.bytes))
        }
    }
}
