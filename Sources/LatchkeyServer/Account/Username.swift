import CUTF8Proc

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

enum Username {
    private static let maximumKeyBytes = 1024

    /// The name without case or Unicode form (NFKC_Casefold), and without spaces around it.
    static func key(_ name: String) -> String {
        let bytes = name.trimmed.bytes
        // Folding drops invisible characters, then sorts the runs of marks that this has joined in quadratic time.
        guard bytes.count <= maximumKeyBytes else { return "" }
        var folded: UnsafeMutablePointer<UInt8>?
        let options = [UTF8PROC_STABLE, UTF8PROC_COMPOSE, UTF8PROC_COMPAT, UTF8PROC_CASEFOLD, UTF8PROC_IGNORE]
        let count = utf8proc_map(bytes, bytes.count, &folded, utf8proc_option_t(options.reduce(0) { $0 | $1.rawValue }))
        defer { free(folded) }
        // No stored key is empty or has a control character, so such a name matches nobody.
        guard count >= 0, !bytes.contains(0) else { return "" }
        return String(decoding: UnsafeBufferPointer(start: folded, count: count), as: UTF8.self).trimmed
    }

    static func checked(_ text: String) throws -> String {
        let name = try Label.checked(text, as: "the username", limit: 128)
        // A character that Unicode has yet to define could fold differently after an upgrade, and orphan its user.
        let isDefined = name.unicodeScalars.allSatisfy {
            utf8proc_category(Int32(clamping: $0.value)) != UTF8PROC_CATEGORY_CN
        }
        guard isDefined, (1...maximumKeyBytes).contains(key(name).utf8.count) else {
            throw MalformedInput("the username has characters that cannot be compared")
        }
        return name
    }
}

/// A short text that one person writes and another reads.
enum Label {
    /// The marks that reorder text. Joiners are allowed, since some scripts need them.
    private static let directionMarks: [ClosedRange<UInt32>] = [
        0x061C...0x061C, 0x200E...0x200F, 0x202A...0x202E, 0x2066...0x2069,
    ]

    static func checked(_ text: String, as subject: String, limit: Int = 200) throws -> String {
        let label = text.trimmed
        guard (1...limit).contains(label.unicodeScalars.count) else {
            throw MalformedInput("\(subject) must have 1 to \(limit) characters")
        }
        guard !label.unicodeScalars.contains(where: couldMislead) else {
            throw MalformedInput("\(subject) must have no control or direction characters")
        }
        return label
    }

    static func couldMislead(_ scalar: Unicode.Scalar) -> Bool {
        [.control, .lineSeparator, .paragraphSeparator].contains(scalar.properties.generalCategory)
            || directionMarks.contains { $0.contains(scalar.value) }
    }
}
