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

    /// The time that an ID would have now.
    package static var milliseconds: Int64 { Int64(exactly: (Date().timeIntervalSince1970 * 1000).rounded()) ?? 0 }

    package static func make() -> [UInt8] {
        var id = PublicRandom.bytes(byteCount)
        withUnsafeBytes(of: milliseconds.bigEndian) { id.replaceSubrange(..<6, with: $0.suffix(6)) }
        return id
    }

    /// When an ID was made.
    package static func milliseconds(in id: [UInt8]) -> Int64 {
        id.prefix(6).reduce(0) { $0 << 8 | Int64($1) }
    }
}
