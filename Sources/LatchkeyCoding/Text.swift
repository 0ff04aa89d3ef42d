extension String {
    package var bytes: [UInt8] { Array(utf8) }

    /// Decodes UTF-8 from outside. Nil where `String(decoding:)` would put in a replacement character, and for text
    /// that is not stream-safe.
    package init?(strictUTF8 bytes: some Collection<UInt8>) {
        self.init(strictUTF8: Array(bytes))
    }

    package init?(strictUTF8 bytes: [UInt8]) {
        self.init(strictUTF8: bytes[...])
    }

    package init?(strictUTF8 bytes: ArraySlice<UInt8>) {
        let (text, isASCII) = bytes.withUnsafeBufferPointer { (String(decoding: $0, as: UTF8.self), $0.isASCII) }
        guard isASCII || (text.utf8.elementsEqual(bytes) && text.isStreamSafe) else { return nil }
        self = text
    }

    package var isASCII: Bool { withBytes(\.isASCII) }

    /// Whether it has only the characters from the space to the tilde.
    package var isPrintableASCII: Bool { withBytes { $0.reduce(0) { Swift.max($0, $1 &- 0x20) } < 0x5F } }

    /// Its UTF-8, without a copy on the heap.
    @inlinable package func withBytes<Result>(_ body: (UnsafeBufferPointer<UInt8>) throws -> Result) rethrows -> Result
    {
        var text = self
        return try text.withUTF8(body)
    }

    /// No more than 30 combining marks in a row, as in Unicode's UAX #15. Comparing or hashing a string sorts each such
    /// run in quadratic time, so one long run could hold a thread for many seconds.
    package var isStreamSafe: Bool {
        var run = 0
        return unicodeScalars.allSatisfy { scalar in
            run = scalar.isCombining ? run + 1 : 0
            return run <= 30
        }
    }

    /// `==` is Unicode equivalence, under which the Kelvin sign equals "K". Identifiers need this instead.
    @inlinable package func isSameBytes(as other: String) -> Bool {
        utf8.count == other.utf8.count && startsWithBytes(of: other)
    }

    @usableFromInline func startsWithBytes(of other: String) -> Bool {
        withBytes { bytes in other.withBytes { bytes.starts(with: $0) } }
    }

    package var asciiLowercased: String {
        guard withBytes({ $0.contains { (0x41...0x5A).contains($0) } }) else { return self }
        return String(decoding: utf8.map { (0x41...0x5A).contains($0) ? $0 + 0x20 : $0 }, as: UTF8.self)
    }

    package var trimmed: String {
        let isVisibleASCII = { (byte: UInt8?) in (0x21...0x7E).contains(byte ?? 0) }
        if isVisibleASCII(utf8.first), isVisibleASCII(utf8.last) { return self }
        var scalars = unicodeScalars.drop(while: \.properties.isWhitespace)
        while scalars.last?.properties.isWhitespace == true { scalars.removeLast() }
        return String(scalars)
    }

    /// Splits at an ASCII byte. Splitting at a `Character` would miss one that a combining mark follows.
    package func split(atByte separator: Unicode.Scalar, limit: Int = .max, keepingEmpty: Bool = false) -> [String] {
        withBytes { bytes in
            var (parts, rest) = ([String](), bytes[...])
            parts.reserveCapacity(3)
            while true {
                let found = parts.count < limit ? rest.firstIndex { $0 == separator.value } : nil
                let part = UnsafeBufferPointer(rebasing: rest[..<(found ?? rest.endIndex)])
                if keepingEmpty || !part.isEmpty { parts.append(String(decoding: part, as: UTF8.self)) }
                guard let found else { return parts }
                rest = rest[(found + 1)...]
            }
        }
    }

    /// What comes before and after the first of an ASCII byte. Without one, all of the text comes before.
    package func cut(atByte separator: Unicode.Scalar) -> (before: String, after: String?) {
        guard withBytes({ $0.contains { $0 == separator.value } }) else { return (self, nil) }
        let parts = split(atByte: separator, limit: 1, keepingEmpty: true)
        return (parts[0], parts[1])
    }

    /// The text with everything that could steer a terminal or forge a log line written as an escape.
    package func printable(limit: Int = 500) -> String {
        if utf8.count <= limit, isPrintableASCII { return self }
        var result = ""
        for scalar in unicodeScalars.prefix(limit) {
            if scalar.isControlOrFormat {
                result += "\\u{\(String(scalar.value, radix: 16))}"
            } else {
                result.unicodeScalars.append(scalar)
            }
        }
        return unicodeScalars.dropFirst(limit).isEmpty ? result : result + "…"
    }
}

extension [UInt8] {
    /// Quicker than `init(repeating:count:)`, which looks up its storage's type on each call.
    package init(zeros count: Int) {
        self.init()
        append(contentsOf: repeatElement(0, count: count))
    }

    package mutating func append(utf8 text: String) {
        text.withBytes { append(contentsOf: $0) }
    }
}

extension UnsafeBufferPointer<UInt8> {
    fileprivate var isASCII: Bool { reduce(0, |) < 0x80 }
}

extension Unicode.Scalar {
    /// Whether it acts on the text around it, and is not shown itself.
    package var isControlOrFormat: Bool {
        switch properties.generalCategory {
        case .control, .format, .lineSeparator, .paragraphSeparator: true
        default: false
        }
    }

    fileprivate var isCombining: Bool {
        value >= 0x300
            && (properties.canonicalCombiningClass != .notReordered || properties.generalCategory == .nonspacingMark)
    }
}

extension [String] {
    package func containsSameBytes(as text: String) -> Bool {
        contains { $0.isSameBytes(as: text) }
    }
}

extension UInt8 {
    package var isASCIIDigit: Bool { (0x30...0x39).contains(self) }
    package var isASCIILetter: Bool { (0x61...0x7A).contains(self | 0x20) }

    /// The characters that RFC 3986 never escapes.
    package var isUnreserved: Bool {
        isASCIIDigit || isASCIILetter || self == 0x2D || self == 0x2E || self == 0x5F || self == 0x7E
    }

    package var hexValue: UInt8? {
        if isASCIIDigit { return self - 0x30 }
        return (0x61...0x66).contains(self | 0x20) ? (self | 0x20) - 0x57 : nil
    }
}
