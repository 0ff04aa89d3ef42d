import LatchkeyCoding
import LatchkeyCrypto

/// An app's self-managed response keys from the Play Console, which decode classic tokens offline.
public final class PlayIntegrityKeys: Sendable {
    static let partCount = 5

    private let decryptionKey: [UInt8]
    private let verificationKey: PublicKey

    /// Takes both in base64, as the console gives them. Throws `MalformedInput`.
    public init(decryptionKey: String, verificationKey: String) throws {
        guard let secret = try? [UInt8](anyBase64: decryptionKey), secret.count == 32 else {
            throw MalformedInput("the Play Integrity decryption key must be 32 bytes in base64")
        }
        guard let key = try? PublicKey(spki: [UInt8](anyBase64: verificationKey)), key.curve == .p256 else {
            throw MalformedInput("the Play Integrity verification key must be a P-256 public key in base64")
        }
        self.decryptionKey = secret
        self.verificationKey = key
    }

    /// Opens the parts of a compact JWE, and verifies the JWS inside. The algorithms are fixed.
    func decode(_ parts: [String]) throws -> JSON.Object {
        let bytes = try parts.map([UInt8].init(base64URL:))
        let header = try JSON.Object(parsing: bytes.first ?? [])
        guard header["alg"] == .string("A256KW"), header["enc"] == .string("A256GCM"), header["zip"] == nil,
            header["crit"] == nil, bytes.count == Self.partCount, bytes[1].count == 40,
            bytes[2].count == AES.GCM.nonceByteCount, bytes[4].count == AES.GCM.tagByteCount
        else { throw MalformedInput("the Play Integrity token is not a JWE with A256KW and A256GCM") }
        guard let contentKey = try? AES.KeyWrap.unwrap(bytes[1], key: decryptionKey),
            let jws = try? AES.GCM.open(Array(bytes[2...].joined()), key: contentKey, authenticating: parts[0].bytes)
        else { throw VerificationError(.badSignature, "the app's key does not decrypt the Play Integrity token") }
        guard let payload = try UnverifiedJWT(String(decoding: jws, as: UTF8.self)).claims(signedBy: verificationKey)
        else { throw VerificationError(.badSignature, "the Play Integrity token is not signed with the app's key") }
        return payload
    }
}
