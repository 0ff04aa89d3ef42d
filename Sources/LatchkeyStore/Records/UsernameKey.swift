import CUTF8Proc
import LatchkeyCoding
import LatchkeyCrypto

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// A username without case or Unicode form (NFKC_Casefold), and without spaces around it.
///
/// Two usernames are the same when their keys are equal, and nothing compares them in any other way.
package struct UsernameKey: Sendable, Equatable {
    package static let maximumBytes = 1024

    /// Empty for a name that cannot be compared. No user has such a key, so it matches nobody.
    package let text: String

    package init(_ username: String) {
        text = Self.folded(username.trimmed.bytes) ?? ""
    }

    /// For a key that this server made earlier, and stored or sealed.
    package init(stored text: String) {
        self.text = text
    }

    /// The same size for every name, for state that has to stay small.
    package var digest: String { text.bytes.sha256.base64URL }

    package static func == (left: Self, right: Self) -> Bool { left.text.isSameBytes(as: right.text) }

    /// A character that Unicode has yet to define could fold differently after an upgrade, and orphan its user.
    package static func isStable(_ username: String) -> Bool {
        username.unicodeScalars.allSatisfy { utf8proc_category(Int32(clamping: $0.value)) != UTF8PROC_CATEGORY_CN }
    }

    private static func folded(_ bytes: [UInt8]) -> String? {
        // Folding drops invisible characters, then sorts the runs of marks that this has joined in quadratic time.
        guard bytes.count <= maximumBytes, !bytes.contains(0) else { return nil }
        var folded: UnsafeMutablePointer<UInt8>?
        let options = [UTF8PROC_STABLE, UTF8PROC_COMPOSE, UTF8PROC_COMPAT, UTF8PROC_CASEFOLD, UTF8PROC_IGNORE]
        let count = utf8proc_map(bytes, bytes.count, &folded, utf8proc_option_t(options.reduce(0) { $0 | $1.rawValue }))
        defer { free(folded) }
        guard count >= 0 else { return nil }
        return String(decoding: UnsafeBufferPointer(start: folded, count: count), as: UTF8.self).trimmed
    }
}

extension UsernameKey: SQLRepresentable {
    init?(sqlValue: SQLValue) {
        guard let text = String(sqlValue: sqlValue) else { return nil }
        self.init(stored: text)
    }

    var sqlValue: SQLValue { .text(text) }
}
