import LatchkeyCoding
import LatchkeyCrypto

/// A P-256 key whose private half may be out of reach, as in the Secure Enclave.
public protocol SigningKey: Sendable {
    var publicKey: PublicKey { get }

    /// The DER ECDSA signature of the SHA-256 hash of the message.
    func signature(of message: [UInt8]) async throws -> [UInt8]
}

/// Makes and keeps signing keys.
public protocol KeyStore: Sendable {
    /// Whether private keys stay in secure hardware. A software store says so.
    var isHardwareBacked: Bool { get }

    /// Makes a key, and replaces any that has this name.
    func createKey(named name: String) async throws -> any SigningKey

    /// Nil means that there is no such key. A store that cannot tell throws.
    func key(named name: String) async throws -> (any SigningKey)?

    /// A key that is not there is no error.
    func deleteKey(named name: String) async throws
}

extension SigningKey {
    package func jwt(header: JSON.Object, claims: JSON.Object) async throws -> String {
        let unsigned = UnsignedJWT(.es256, header: header, claims: claims)
        return try unsigned.compact(signature: await signature(of: unsigned.signingInput))
    }
}
