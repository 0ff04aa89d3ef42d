import LatchkeyCoding
import LatchkeyCrypto

/// The SHA-256 hash of a key's SubjectPublicKeyInfo, as in RFC 7469.
public struct PublicKeyPin: Sendable, Hashable {
    let digest: [UInt8]

    /// Reads the hash in base64 of either alphabet.
    public init(sha256Base64 text: String) throws {
        digest = try [UInt8](anyBase64: text)
        guard digest.count == Hash.sha256.byteCount else { throw MalformedInput("a pin must be a hash of 32 bytes") }
    }

    /// Pins this key.
    public init(_ key: PublicKey) {
        digest = key.spki.sha256
    }
}
