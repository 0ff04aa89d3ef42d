import LatchkeyCoding
import LatchkeyCore

extension FuzzTarget {
    /// Holds each quick path against the plain way to say the same. It accepts a pair of equal names.
    static let shortcuts = Self("shortcuts") {
        let pairs = [
            ["Content-Type", "content-type"], ["a;b=[\u{212A}] ~", "A;B=[\u{212A}] ~"],
            ["@^`;e\u{301}", "@^`;e\u{301}"],
            [#"["a name of over fifteen bytes", "b"]"#, #"["A name of over fifteen bytes", "b"]"#],
        ]
        return pairs.map { [UInt8](parts: $0.map(\.bytes)) }
    } check: { input in
        let (text, other) = (input.part(0).asText, input.part(1).asText)
        try holdTextShortcuts(text, other)
        try holdNumbers(in: input)
        if let json = try accepted({ try JSON(parsing: text.utf8) }) {
            try hold(JSON.Shape.strings.read(json) == JSON.Shape.list(of: .string).read(json), "lists read alike")
        }
        let lowered = { (name: String) in name.utf8.map { (0x41...0x5A).contains($0) ? $0 + 0x20 : $0 } }
        try hold(text.asciiLowercased.bytes == lowered(text), "only ASCII letters are lowered")
        let isFound = HTTPHeaders(dictionaryLiteral: (text, "value"))[other] != nil
        try hold(isFound == (lowered(text) == lowered(other)), "a header's name differs only by ASCII case")
        return isFound
    }

    private static func holdTextShortcuts(_ text: String, _ other: String) throws {
        try hold(text.isSameBytes(as: other) == (text.bytes == other.bytes), "texts are compared as bytes")
        try hold(text.isSameBytes(as: text.bytes.asText), "a text is the same as its copy")
        try hold(text.isASCII == text.utf8.allSatisfy { $0 < 0x80 }, "ASCII is told")
        try hold(text.isPrintableASCII == text.utf8.allSatisfy { $0 >= 0x20 && $0 < 0x7F }, "printable ASCII is told")
        let (before, after) = text.cut(atByte: ";")
        let parts = text.bytes.split(separator: UInt8(ascii: ";"), maxSplits: 1, omittingEmptySubsequences: false)
        try hold([before, after].compactMap { $0?.bytes } == parts.map { Array($0) }, "a text is cut at the first")
    }

    private static func holdNumbers(in input: [UInt8]) throws {
        var reader = ByteReader(input, subject: "the input")
        let written = try accepted {
            try reader.bigEndian(UInt64.self).bigEndianBytes + reader.littleEndian(UInt32.self).littleEndianBytes
                + reader.bigEndian(UInt16.self).bigEndianBytes + reader.bigEndian(UInt8.self).bigEndianBytes
        }
        try hold(written == (input.count < 15 ? nil : Array(input.prefix(15))), "numbers are read whole, or refused")
        for count in [Int64.min, -1, Int64(reader.remainingCount) + 1] {
            try hold(accepted { try reader.bytes(count) } == nil, "a count out of range is refused")
        }
        try hold(accepted { try reader.bytes(UInt64.max) } == nil, "a count too large for Int is refused")
    }
}
