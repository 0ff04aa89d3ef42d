extension Collection<UInt8> {
    /// The URL-safe alphabet, without padding.
    package var base64URL: String { String(decoding: Base64.encode(Array(self), Base64.urlAlphabet), as: UTF8.self) }

    /// The standard alphabet, with padding.
    package var base64: String {
        let digits = Base64.encode(Array(self), Base64.standardAlphabet)
        return String(decoding: digits + repeatElement(UInt8(ascii: "="), count: -digits.count & 3), as: UTF8.self)
    }
}

extension [UInt8] {
    /// Reads base64url as JOSE defines it, so that each value has exactly one spelling.
    package init(base64URL text: String) throws {
        self = try Base64.decode(text.bytes, lenient: false)
    }

    /// Reads either alphabet, padded or not, wrapped or not: what real devices send and people paste.
    package init(anyBase64 text: String) throws {
        var digits = text.bytes.filter { $0 != 0x20 && !(0x09...0x0D).contains($0) }
        for _ in 0..<2 where digits.last == UInt8(ascii: "=") { digits.removeLast() }
        self = try Base64.decode(digits, lenient: true)
    }
}

// These take arrays, since a generic loop is not specialised across modules.
private enum Base64 {
    static let common = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
    static let urlAlphabet = (common + "-_").bytes
    static let standardAlphabet = (common + "+/").bytes

    static func encode(_ bytes: [UInt8], _ alphabet: [UInt8]) -> [UInt8] {
        var digits: [UInt8] = []
        digits.reserveCapacity(bytes.count * 4 / 3 + 3)
        var (pending, bitCount) = (0, 0)
        for byte in bytes {
            pending = (pending << 8 | Int(byte)) & 0xFFFF
            bitCount += 8
            while bitCount >= 6 {
                bitCount -= 6
                digits.append(alphabet[pending >> bitCount & 63])
            }
        }
        if bitCount > 0 { digits.append(alphabet[pending << (6 - bitCount) & 63]) }
        return digits
    }

    static func decode(_ digits: [UInt8], lenient: Bool) throws -> [UInt8] {
        let name = lenient ? "base64" : "base64url"
        var bytes: [UInt8] = []
        bytes.reserveCapacity(digits.count * 3 / 4)
        var (pending, bitCount) = (0, 0)
        for digit in digits {
            guard let value = value(of: digit, lenient: lenient) else {
                throw MalformedInput("the text has a character that \(name) does not use")
            }
            pending = (pending << 6 | Int(value)) & 0xFFFF
            bitCount += 6
            if bitCount >= 8 {
                bitCount -= 8
                bytes.append(UInt8(truncatingIfNeeded: pending >> bitCount))
            }
        }
        guard bitCount < 6, lenient || pending & (1 << bitCount - 1) == 0 else {
            throw MalformedInput("the \(name) text is cut short")
        }
        return bytes
    }

    private static func value(of digit: UInt8, lenient: Bool) -> UInt8? {
        switch digit {
        case 0x41...0x5A: digit - 0x41
        case 0x61...0x7A: digit - 0x61 + 26
        case 0x30...0x39: digit - 0x30 + 52
        case UInt8(ascii: "-"): 62
        case UInt8(ascii: "_"): 63
        case UInt8(ascii: "+") where lenient: 62
        case UInt8(ascii: "/") where lenient: 63
        default: nil
        }
    }
}
