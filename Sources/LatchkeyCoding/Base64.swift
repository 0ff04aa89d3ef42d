extension [UInt8] {
    /// The URL-safe alphabet, without padding.
    @usableFromInline package var base64URL: String { Base64.encode(self, Base64.urlAlphabet) }

    /// The standard alphabet, with padding.
    package var base64: String {
        let digits = Base64.encode(self, Base64.standardAlphabet)
        return digits + String(repeating: "=", count: -digits.utf8.count & 3)
    }

    /// Reads base64url as JOSE defines it, so that each value has exactly one spelling.
    package init(base64URL text: String) throws {
        self = try text.withBytes { try Base64.decode($0, lenient: false) }
    }

    /// Reads either alphabet, padded or not, wrapped or not: what real devices send and people paste.
    package init(anyBase64 text: String) throws {
        self = try text.withBytes { digits in
            guard digits.contains(where: Base64.isSpace) else { return try Base64.decode(padded: digits) }
            return try digits.filter { !Base64.isSpace($0) }.withUnsafeBufferPointer(Base64.decode(padded:))
        }
    }
}

extension Collection<UInt8> {
    @inlinable package var base64URL: String { Array(self).base64URL }
    package var base64: String { Array(self).base64 }
}

private enum Base64 {
    static let common = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
    static let urlAlphabet = (common + "-_").bytes
    static let standardAlphabet = (common + "+/").bytes

    /// Each byte's value as a digit, or `foreign`.
    private static let strictValues = values(in: [urlAlphabet])
    private static let lenientValues = values(in: [urlAlphabet, standardAlphabet])
    private static let foreign: UInt8 = 0xFF

    static func isSpace(_ byte: UInt8) -> Bool { byte == 0x20 || (0x09...0x0D).contains(byte) }

    static func encode(_ bytes: [UInt8], _ alphabet: [UInt8]) -> String {
        // Written four digits at a time, with the surplus of the last group cut off.
        String(unsafeUninitializedCapacity: (bytes.count + 2) / 3 * 4) { digits in
            func byte(_ index: Int) -> Int { index < bytes.count ? Int(bytes[index]) : 0 }
            for index in 0..<(bytes.count + 2) / 3 {
                let group = byte(3 * index) << 16 | byte(3 * index + 1) << 8 | byte(3 * index + 2)
                digits[4 * index] = alphabet[group >> 18]
                digits[4 * index + 1] = alphabet[group >> 12 & 63]
                digits[4 * index + 2] = alphabet[group >> 6 & 63]
                digits[4 * index + 3] = alphabet[group & 63]
            }
            return (bytes.count * 4 + 2) / 3
        }
    }

    static func decode(padded text: UnsafeBufferPointer<UInt8>) throws -> [UInt8] {
        var digits = text[...]
        for _ in 0..<2 where digits.last == UInt8(ascii: "=") { digits.removeLast() }
        return try decode(UnsafeBufferPointer(rebasing: digits), lenient: true)
    }

    static func decode(_ digits: UnsafeBufferPointer<UInt8>, lenient: Bool) throws -> [UInt8] {
        let values = lenient ? lenientValues : strictValues
        var bytes = [UInt8](zeros: digits.count * 6 / 8)
        var (pending, bitCount, count, seen) = (0, 0, 0, UInt8(0))
        for digit in digits {
            let value = values[Int(digit)]
            seen |= value
            pending = pending &<< 6 | Int(value)
            bitCount += 6
            if bitCount >= 8 {
                bitCount -= 8
                bytes[count] = UInt8(truncatingIfNeeded: pending &>> bitCount)
                count += 1
            }
        }
        let name = lenient ? "base64" : "base64url"
        guard seen != foreign else { throw MalformedInput("the text has a character that \(name) does not use") }
        guard bitCount < 6, lenient || pending & (1 << bitCount - 1) == 0 else {
            throw MalformedInput("the \(name) text is cut short")
        }
        return bytes
    }

    private static func values(in alphabets: [[UInt8]]) -> [UInt8] {
        (0...UInt8.max).map { digit in
            alphabets.compactMap { $0.firstIndex(of: digit) }.first.map(UInt8.init(truncatingIfNeeded:)) ?? foreign
        }
    }
}
