import LatchkeyCoding
import LatchkeyCrypto

#if canImport(Darwin)
    import Foundation
#endif

/// A PIN as CTAP 2.1, section 6.5.1 wants it: UTF-8 in normalisation form C.
package struct PIN: Sendable {
    package static let maximumByteCount = 63

    private let bytes: [UInt8]

    package init(_ text: String) {
        #if canImport(Darwin)
            bytes = text.precomposedStringWithCanonicalMapping.bytes
        #else
            // FoundationEssentials cannot normalise. The standard library, which compares strings in this form, can.
            bytes = text._nfcCodeUnits
        #endif
    }

    /// What a key stores and compares.
    package var hash: [UInt8] { Array(bytes.sha256.prefix(16)) }

    /// Whether any key could have it. One that none could is not worth an attempt.
    var isPossible: Bool { (4...Self.maximumByteCount).contains(bytes.count) }

    /// Checks a new PIN, and pads it to hide its length.
    func padded(minimumLength: Int) throws -> [UInt8] {
        guard String(decoding: bytes, as: UTF8.self).unicodeScalars.count >= max(minimumLength, 4) else {
            throw SecurityKeyError(.pinPolicy, "the PIN must have at least \(max(minimumLength, 4)) characters")
        }
        guard bytes.count <= Self.maximumByteCount, !bytes.contains(0) else {
            throw SecurityKeyError(.pinPolicy, "the PIN must fit in 63 bytes of UTF-8, and have no zero byte")
        }
        return bytes + repeatElement(0, count: 64 - bytes.count)
    }
}

/// Remembers which PINs were wrong, by keyed digest, so that none costs a second attempt.
final class RejectedPINs: Sendable {
    private let key = Random.bytes(32)
    private let digests = Locked<Set<[UInt8]>>([])

    func contains(_ pin: PIN) -> Bool { digests.withLock { $0.contains(digest(pin)) } }
    func insert(_ pin: PIN) { digests.withLock { _ = $0.insert(digest(pin)) } }
    func removeAll() { digests.withLock { $0 = [] } }

    private func digest(_ pin: PIN) -> [UInt8] { Hash.sha256.hmac(pin.hash, key: key) }
}
