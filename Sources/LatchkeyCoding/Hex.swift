extension Sequence<UInt8> {
    /// Lower-case hexadecimal.
    package var hex: String {
        let digits = "0123456789abcdef".bytes
        return String(decoding: flatMap { [digits[Int($0 >> 4)], digits[Int($0 & 15)]] }, as: UTF8.self)
    }
}

extension [UInt8] {
    package init(hex text: String) throws {
        let digits = text.utf8.compactMap(\.hexValue)
        guard digits.count == text.utf8.count, digits.count.isMultiple(of: 2) else {
            throw MalformedInput("the text is not pairs of hexadecimal digits")
        }
        self = stride(from: 0, to: digits.count, by: 2).map { digits[$0] << 4 | digits[$0 + 1] }
    }
}
