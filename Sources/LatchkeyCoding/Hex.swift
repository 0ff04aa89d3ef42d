extension Sequence<UInt8> {
    package var hex: String { Array(self).hex }
}

private let hexDigits = "0123456789abcdef".bytes

extension [UInt8] {
    /// Lower-case hexadecimal.
    package var hex: String {
        String(unsafeUninitializedCapacity: 2 * count) { text in
            for (index, byte) in enumerated() {
                (text[2 * index], text[2 * index + 1]) = (hexDigits[Int(byte >> 4)], hexDigits[Int(byte & 15)])
            }
            return 2 * count
        }
    }

    package init(hex text: String) throws {
        let digits = text.utf8.compactMap(\.hexValue)
        guard digits.count == text.utf8.count, digits.count.isMultiple(of: 2) else {
            throw MalformedInput("the text is not pairs of hexadecimal digits")
        }
        self = stride(from: 0, to: digits.count, by: 2).map { digits[$0] << 4 | digits[$0 + 1] }
    }
}
