import LatchkeyCoding

/// A short text that one person writes and another reads.
package enum Label {
    /// The marks that reorder text. Joiners are allowed, since some scripts need them.
    private static let directionMarks: [ClosedRange<UInt32>] = [
        0x061C...0x061C, 0x200E...0x200F, 0x202A...0x202E, 0x2066...0x2069,
    ]

    package static func checked(_ text: String, as subject: String, limit: Int = 200) throws -> String {
        let label = text.trimmed
        guard (1...limit).contains(label.unicodeScalars.count) else {
            throw MalformedInput("\(subject) must have 1 to \(limit) characters")
        }
        guard !label.unicodeScalars.contains(where: couldMislead) else {
            throw MalformedInput("\(subject) must have no control or direction characters")
        }
        return label
    }

    package static func couldMislead(_ scalar: Unicode.Scalar) -> Bool {
        [.control, .lineSeparator, .paragraphSeparator].contains(scalar.properties.generalCategory)
            || directionMarks.contains { $0.contains(scalar.value) }
    }
}
