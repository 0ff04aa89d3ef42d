extension Sequence<UInt8> {
    /// Lower-case hexadecimal.
    package var hex: String { hexText(Array(self)) }
}

private let hexDigits = "0123456789abcdef".bytes

private func hexText(_ bytes: [UInt8]) -> String {
    var text: [UInt8] = []
    text.reserveCapacity(2 * bytes.count)
    for byte in bytes {
        text.append(hexDigits[Int(byte >> 4)])
        text.append(hexDigits[Int(byte & 15)])
    }
    return String(decoding: text, as: UTF8.self)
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
