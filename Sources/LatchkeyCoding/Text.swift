extension String {
    package var bytes: [UInt8] { Array(utf8) }

    /// Decodes UTF-8, and gives nil where `String(decoding:)` would put in a replacement character.
    package init?(strictUTF8 bytes: some Collection<UInt8>) {
        let text = String(decoding: bytes, as: UTF8.self)
        guard text.utf8.elementsEqual(bytes) else { return nil }
        self = text
    }

    /// `==` is Unicode equivalence, under which the Kelvin sign equals "K". Identifiers need this instead.
    package func isSameBytes(as other: String) -> Bool {
        utf8.count == other.utf8.count && utf8.elementsEqual(other.utf8)
    }

    package var asciiLowercased: String {
        String(decoding: utf8.map { (0x41...0x5A).contains($0) ? $0 + 0x20 : $0 }, as: UTF8.self)
    }

    package var trimmed: String {
        var scalars = unicodeScalars.drop(while: \.properties.isWhitespace)
        while scalars.last?.properties.isWhitespace == true { scalars.removeLast() }
        return String(scalars)
    }

    /// Splits at an ASCII byte. Splitting at a `Character` would miss one that a combining mark follows.
    package func split(atByte separator: Unicode.Scalar, limit: Int = .max, keepingEmpty: Bool = false) -> [String] {
        unicodeScalars.split(separator: separator, maxSplits: limit, omittingEmptySubsequences: !keepingEmpty)
            .map { String($0) }
    }

    /// The text with everything that could steer a terminal or forge a log line written as an escape.
    package func printable(limit: Int = 500) -> String {
        var result = ""
        for scalar in unicodeScalars.prefix(limit) {
            switch scalar.properties.generalCategory {
            case .control, .format, .lineSeparator, .paragraphSeparator:
                result += "\\u{\(String(scalar.value, radix: 16))}"
            default:
                result.unicodeScalars.append(scalar)
            }
        }
        return unicodeScalars.dropFirst(limit).isEmpty ? result : result + "…"
    }
}

extension Sequence<String> {
    package func containsSameBytes(as text: String) -> Bool {
        contains { $0.isSameBytes(as: text) }
    }
}

extension UInt8 {
    package var isASCIIDigit: Bool { (0x30...0x39).contains(self) }
    package var isASCIILetter: Bool { (0x61...0x7A).contains(self | 0x20) }

    /// The characters that RFC 3986 never escapes.
    package var isUnreserved: Bool { isASCIIDigit || isASCIILetter || "-._~".utf8.contains(self) }

    package var hexValue: UInt8? {
        if isASCIIDigit { return self - 0x30 }
        return (0x61...0x66).contains(self | 0x20) ? (self | 0x20) - 0x57 : nil
    }
}
