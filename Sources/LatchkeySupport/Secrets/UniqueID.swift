import LatchkeyCoding
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Sixteen bytes that never repeat, and are no secret: the time in milliseconds, then 80 random bits.
///
/// IDs that are made together lie together in an index, so a commit writes a few pages and not one for each.
package enum UniqueID {
    static let byteCount = 16

    package static func make() -> [UInt8] {
        let milliseconds = Int64(exactly: (Date().timeIntervalSince1970 * 1000).rounded()) ?? 0
        return Array(milliseconds.bigEndianBytes.dropFirst(2)) + Random.bytes(10)
    }
}
