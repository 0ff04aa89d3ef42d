import LatchkeyCoding

/// Reads text as people's editors and spreadsheets save it.
package enum TextFile {
    package static let maximumByteCount = 256 << 20

    /// What Windows-1252 has at 0x80 to 0x9F. The rest of it is Latin-1.
    private static let windows1252 = Array("€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ".unicodeScalars)

    package static func read(_ path: String) throws -> String {
        let bytes = try readBytes(path)
        do {
            return try decode(bytes)
        } catch let error as MalformedInput {
            throw MalformedInput("cannot read \(path): \(error.reason)")
        }
    }

    /// Also reads a pipe, such as /dev/stdin.
    package static func readBytes(_ path: String) throws -> [UInt8] {
        try SystemFile.read(path, limit: maximumByteCount)
    }

    /// Takes UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark. Every line ends in a line feed alone.
    package static func decode(_ bytes: [UInt8]) throws -> String {
        let byteOrderMark: [UInt8] = [0xEF, 0xBB, 0xBF]
        var utf8 = try (utf16(bytes)?.bytes ?? bytes)[...]
        let isMarked = utf8.starts(with: byteOrderMark)
        while utf8.starts(with: byteOrderMark) { utf8 = utf8.dropFirst(3) }
        guard !utf8.contains(0) else { throw MalformedInput("it is not a text file") }
        let lines = withLineFeeds(Array(utf8))
        let text = String(decoding: lines, as: UTF8.self)
        if text.utf8.elementsEqual(lines) {
            guard text.isStreamSafe else { throw MalformedInput("it has over 30 combining marks in a row") }
            return text
        }
        guard !isMarked else { throw MalformedInput("it is marked as UTF-8, but has bytes that are not") }
        let scalars = lines.map { (0x80..<0xA0).contains($0) ? windows1252[Int($0) - 0x80] : Unicode.Scalar($0) }
        return String(String.UnicodeScalarView(scalars))
    }

    private static func utf16(_ bytes: [UInt8]) throws -> String? {
        guard bytes.count >= 2 else { return nil }
        let isLittleEndian = bytes.starts(with: [0xFF, 0xFE]) || (bytes[0] != 0 && bytes[1] == 0)
        guard isLittleEndian || bytes.starts(with: [0xFE, 0xFF]) || bytes[0] == 0 else { return nil }
        let units = stride(from: 0, to: bytes.count - 1, by: 2).map { index in
            let unit = UInt16(bytes[index]) << 8 | UInt16(bytes[index + 1])
            return isLittleEndian ? unit.byteSwapped : unit
        }
        let text = String(decoding: units, as: UTF16.self)
        guard bytes.count.isMultiple(of: 2), text.utf16.elementsEqual(units) else {
            throw MalformedInput("it starts as UTF-16 text, but is not")
        }
        return text
    }

    private static func withLineFeeds(_ bytes: [UInt8]) -> [UInt8] {
        guard bytes.contains(0x0D) else { return bytes }
        return bytes.indices.compactMap { index in
            guard bytes[index] == 0x0D else { return bytes[index] }
            return index + 1 < bytes.count && bytes[index + 1] == 0x0A ? nil : 0x0A
        }
    }
}
