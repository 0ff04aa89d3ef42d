extension JSON {
    /// Reads RFC 8259 JSON. Text that two readers could take in two ways is refused: a repeated member, bytes that
    /// are not UTF-8, half a surrogate pair. So are nesting more than 32 levels deep, and over 30 combining marks in a row.
    public init(parsing bytes: some Collection<UInt8>) throws {
        try self.init(bytes: Array(bytes))
    }

    package init(bytes: [UInt8]) throws {
        var parser = JSONParser(bytes, relaxed: false)
        self = try parser.document()
    }

    /// Also takes comments and trailing commas, for files that people write.
    package init(parsingRelaxed text: String) throws {
        var parser = JSONParser(text.bytes, relaxed: true)
        self = try parser.document()
    }
}

private struct JSONParser {
    private static let maximumDepth = 32
    private static let escapes: [UInt8: UInt8] = [
        0x22: 0x22, 0x5C: 0x5C, 0x2F: 0x2F, 0x62: 0x08, 0x66: 0x0C, 0x6E: 0x0A, 0x72: 0x0D, 0x74: 0x09,
    ]

    private let source: [UInt8]
    private let relaxed: Bool
    private var offset = 0

    init(_ source: [UInt8], relaxed: Bool) {
        self.source = source
        self.relaxed = relaxed
    }

    mutating func document() throws -> JSON {
        let value = try value(depth: 0)
        try skipSpace()
        guard next == nil else { throw failure("there is more text after the value") }
        return value
    }

    private mutating func value(depth: Int) throws -> JSON {
        try skipSpace()
        if take("\"") { return .string(try string()) }
        if take("{") {
            var object = JSON.Object()
            object.members.reserveCapacity(4)
            var names = Set<String>()
            try items(until: "}", depth: depth) { parser in
                guard parser.take("\"") else { throw parser.failure("expected a name in double quotes") }
                let name = try parser.string()
                guard Self.isNew(name, in: object, &names) else {
                    throw parser.failure("\"\(name.printable(limit: 40))\" appears twice")
                }
                try parser.skipSpace()
                guard parser.take(":") else { throw parser.failure("expected a colon") }
                object.members.append((name, try parser.value(depth: depth + 1)))
            }
            return .object(object)
        }
        if take("[") {
            var array: [JSON] = []
            try items(until: "]", depth: depth) { array.append(try $0.value(depth: depth + 1)) }
            return .array(array)
        }
        if take(word: "true") { return .bool(true) }
        if take(word: "false") { return .bool(false) }
        if take(word: "null") { return .null }
        return try number()
    }

    /// Searching a few ASCII names is faster than hashing them. Any others would be normalised for each comparison.
    private static func isNew(_ name: String, in object: JSON.Object, _ names: inout Set<String>) -> Bool {
        if names.isEmpty, object.members.count < 16, name.isASCII {
            return !object.members.contains { $0.name == name }
        }
        if names.isEmpty { names = Set(object.members.map(\.name)) }
        return names.insert(name).inserted
    }

    private mutating func items(until close: Unicode.Scalar, depth: Int, item: (inout Self) throws -> Void) throws {
        guard depth < Self.maximumDepth else { throw failure("it is nested over \(Self.maximumDepth) levels deep") }
        try skipSpace()
        if take(close) { return }
        while true {
            try item(&self)
            try skipSpace()
            if take(close) { return }
            guard take(",") else { throw failure("expected a comma or \(close)") }
            try skipSpace()
            if relaxed, take(close) { return }
        }
    }

    private mutating func number() throws -> JSON {
        let start = offset
        _ = take("-")
        guard take("0") || takeDigits() else { throw failure("expected a value") }
        if take("."), !takeDigits() { throw failure("expected a digit") }
        if take("e") || take("E") {
            _ = take("+") || take("-")
            guard takeDigits() else { throw failure("expected a digit") }
        }
        let text = String(decoding: source[start..<offset], as: UTF8.self)
        if let integer = Int64(text) { return .integer(integer) }
        guard text.utf8.count <= 400, let real = Double(text), real.isFinite else {
            throw failure("the number is too large")
        }
        return .real(real)
    }

    private mutating func string() throws -> String {
        let start = takeUnescaped()
        let bytes = try take("\"") ? start : restOfString(after: Array(start))[...]
        guard let text = String(strictUTF8: bytes) else { throw failure("a string is not ordinary UTF-8 text") }
        return text
    }

    private mutating func takeUnescaped() -> ArraySlice<UInt8> {
        let start = offset
        offset = source[start...].firstIndex(where: JSON.needsEscape) ?? source.count
        return source[start..<offset]
    }

    private mutating func restOfString(after start: [UInt8]) throws -> [UInt8] {
        var bytes = start
        while !take("\"") {
            guard let byte = next, byte >= 0x20 else { throw failure("a string is not closed") }
            if !take("\\") {
                bytes += takeUnescaped()
            } else if take("u") {
                bytes += String(try escapedScalar()).utf8
            } else if let escaped = next.flatMap({ Self.escapes[$0] }) {
                bytes.append(escaped)
                offset += 1
            } else {
                throw failure("a backslash must be written as \\\\")
            }
        }
        return bytes
    }

    private mutating func escapedScalar() throws -> Unicode.Scalar {
        var value = try hexUnit()
        if (0xD800..<0xDC00).contains(value), take(word: "\\u") {
            let low = try hexUnit()
            if (0xDC00..<0xE000).contains(low) { value = 0x10000 + (value - 0xD800) << 10 + (low - 0xDC00) }
        }
        guard let scalar = Unicode.Scalar(value) else { throw failure("a string has half a surrogate pair") }
        return scalar
    }

    private mutating func hexUnit() throws -> UInt32 {
        let digits = source[offset...].prefix(4).compactMap(\.hexValue)
        guard digits.count == 4 else { throw failure("\\u needs four hexadecimal digits") }
        offset += 4
        return digits.reduce(0) { $0 << 4 | UInt32($1) }
    }

    private mutating func skipSpace() throws {
        while let byte = next, byte <= 0x20 || relaxed {
            if take(" ") || take("\n") || take("\r") || take("\t") { continue }
            if relaxed, take(word: "//") {
                while let byte = next, byte != 0x0A, byte != 0x0D { offset += 1 }
            } else if relaxed, take(word: "/*") {
                while !take(word: "*/") {
                    guard next != nil else { throw failure("a comment is not closed") }
                    offset += 1
                }
            } else {
                return
            }
        }
    }

    private var next: UInt8? { offset < source.count ? source[offset] : nil }

    private mutating func take(_ character: Unicode.Scalar) -> Bool {
        guard offset < source.count, source[offset] == character.value else { return false }
        offset += 1
        return true
    }

    private mutating func take(word: String) -> Bool {
        guard source[offset...].starts(with: word.utf8) else { return false }
        offset += word.utf8.count
        return true
    }

    private mutating func takeDigits() -> Bool {
        let start = offset
        while next?.isASCIIDigit == true { offset += 1 }
        return offset > start
    }

    private func failure(_ cause: String) -> MalformedInput {
        let line = source[..<offset].count { $0 == 0x0A } + 1
        let column = source[..<offset].reversed().prefix { $0 != 0x0A }.count + 1
        return MalformedInput("the JSON is not valid at line \(line), column \(column): \(cause)")
    }
}
