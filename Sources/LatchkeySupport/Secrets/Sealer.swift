import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyStore

/// State that is handed to a caller instead of being stored.
package protocol Sealable: Sendable, JSONRepresentable {
    /// A value sealed for one purpose does not open for another.
    static var purpose: String { get }
    static var lifetime: Int64 { get }

    init(json: JSON.Object) throws
}

package struct Unsealed<Value: Sealable>: Sendable {
    package let value: Value
    /// Unique to this sealing, and no secret.
    package let id: String
    package let expiresAt: Int64

    /// Spend this in the transaction that gives the value its effect.
    package var singleUse: SingleUse { SingleUse(uniqueID: id, expiresAt: expiresAt) }
}

/// Encrypts and authenticates state, as base64url of: version, ID, nonce, ciphertext of expiry and JSON, tag.
package final class Sealer: Sendable {
    private static let version: UInt8 = 1

    private let key: Locked<[UInt8]>

    package init(key: [UInt8]) {
        self.key = Locked(key)
    }

    /// Voids everything that has been sealed so far.
    package func replaceKey(with newKey: [UInt8]) {
        key.withLock { $0 = newKey }
    }

    package func seal<Value: Sealable>(_ value: Value, at now: Int64, lifetime: Int64 = Value.lifetime) throws -> String
    {
        let id = UniqueID.make()
        let plaintext = (now + lifetime).bigEndianBytes + value.json.serialized
        return try
            ([Self.version] + id + AES.GCM.seal(plaintext, key: key(for: id), authenticating: Value.purpose.bytes))
            .base64URL
    }

    /// Nil when the text is forged, damaged, for another purpose, or expired.
    package func open<Value: Sealable>(_ type: Value.Type, from text: String, at now: Int64) -> Unsealed<Value>? {
        openEvenIfExpired(type, from: text).flatMap { now < $0.expiresAt ? $0 : nil }
    }

    package func openEvenIfExpired<Value: Sealable>(_: Value.Type, from text: String) -> Unsealed<Value>? {
        do {
            var outer = ByteReader(try [UInt8](base64URL: text), subject: "the seal")
            guard try outer.byte() == Self.version else { return nil }
            let id = try outer.bytes(UniqueID.byteCount)
            let plaintext = try AES.GCM.open(outer.rest(), key: key(for: id), authenticating: Value.purpose.bytes)
            var inner = ByteReader(plaintext, subject: "the seal")
            let expiresAt = Int64(truncatingIfNeeded: try inner.bigEndian(UInt64.self))
            return Unsealed(
                value: try Value(json: JSON.Object(parsing: inner.rest())), id: id.base64URL, expiresAt: expiresAt)
        } catch {
            return nil
        }
    }

    /// Anyone can ask for seals without end, which would wear out a single GCM key. So each seal has its own.
    private func key(for id: [UInt8]) -> [UInt8] {
        Hash.sha256.hmac(id, key: key.withLock { $0 })
    }
}
