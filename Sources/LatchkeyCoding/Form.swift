/// The fields of a query string, or of an `application/x-www-form-urlencoded` body.
///
/// As RFC 6749 has it, a field without a value counts as absent, and no field may be repeated.
package struct Form: Sendable, Equatable, ExpressibleByDictionaryLiteral {
    package struct Field: Sendable, Equatable {
        package let name: String
        package let value: String
    }

    package static let mediaType = "application/x-www-form-urlencoded"
    package static let maximumFields = 100

    package private(set) var fields: [Field] = []

    /// Fields whose value is nil are left out.
    package init(dictionaryLiteral elements: (String, String?)...) {
        for (name, value) in elements { append(name, value) }
    }

    /// `repeatable` names the fields that may come more than once.
    package init(parsing text: some Collection<UInt8>, repeatable: [String] = []) throws {
        try self.init(parsing: Array(text), repeatable: repeatable)
    }

    package init(parsing text: [UInt8], repeatable: [String] = []) throws {
        fields.reserveCapacity(8)
        var (rest, count) = (text[...], 0)
        while !rest.isEmpty {
            let pair = rest[..<(rest.firstIndex(of: UInt8(ascii: "&")) ?? rest.endIndex)]
            rest = rest[pair.endIndex...].dropFirst()
            if !pair.isEmpty { count += 1 }
            guard count <= Self.maximumFields else {
                throw MalformedInput("there are more than \(Self.maximumFields) parameters")
            }
            guard let equals = pair.firstIndex(of: UInt8(ascii: "=")), equals + 1 < pair.endIndex else { continue }
            let name = try Self.unescape(slice: pair[..<equals], plusIsSpace: true)
            guard self[name] == nil || repeatable.containsSameBytes(as: name) else {
                throw MalformedInput("the parameter \(name.printable(limit: 40)) is repeated")
            }
            append(name, try Self.unescape(slice: pair[(equals + 1)...], plusIsSpace: true))
        }
    }

    package subscript(name: String) -> String? {
        get { fields.indices.first { fields[$0].name.isSameBytes(as: name) }.map { fields[$0].value } }
        set {
            fields.removeAll { $0.name.isSameBytes(as: name) }
            append(name, newValue)
        }
    }

    package func all(_ name: String) -> [String] {
        fields.filter { $0.name.isSameBytes(as: name) }.map(\.value)
    }

    package func require(_ name: String) throws -> String {
        guard let value = self[name] else { throw MalformedInput("the parameter \(name) is missing") }
        return value
    }

    package mutating func append(_ name: String, _ value: String?) {
        if let value { fields.append(Field(name: name, value: value)) }
    }

    package var encoded: String {
        fields.map { Self.escape($0.name) + "=" + Self.escape($0.value) }.joined(separator: "&")
    }

    /// The URI, which has no fragment, with these fields after any query that it has.
    package func appended(to uri: String) -> String {
        fields.isEmpty ? uri : uri + (uri.utf8.contains(UInt8(ascii: "?")) ? "&" : "?") + encoded
    }

    package static func escape(_ text: String) -> String {
        var escaped: [UInt8] = []
        escaped.reserveCapacity(text.utf8.count)
        for byte in text.utf8 {
            if byte.isUnreserved {
                escaped.append(byte)
            } else {
                escaped += [UInt8(ascii: "%"), upperHexDigits[Int(byte >> 4)], upperHexDigits[Int(byte & 15)]]
            }
        }
        return String(decoding: escaped, as: UTF8.self)
    }

    private static let upperHexDigits = "0123456789ABCDEF".bytes

    package static func unescape(_ text: some Collection<UInt8>, plusIsSpace: Bool = true) throws -> String {
        try unescape(slice: Array(text)[...], plusIsSpace: plusIsSpace)
    }

    private static func unescape(slice text: ArraySlice<UInt8>, plusIsSpace: Bool) throws -> String {
        let isPlain = !text.contains { $0 == 0x25 || $0 == 0x2B || $0 == 0 }
        guard let text = String(strictUTF8: isPlain ? text : try unescaped(text, plusIsSpace: plusIsSpace)) else {
            throw notText
        }
        return text
    }

    private static func unescaped(_ text: ArraySlice<UInt8>, plusIsSpace: Bool) throws -> ArraySlice<UInt8> {
        var bytes = [UInt8](zeros: text.count)
        var (rest, count) = (text.makeIterator(), 0)
        while var byte = rest.next() {
            if byte == UInt8(ascii: "%") {
                guard let high = rest.next()?.hexValue, let low = rest.next()?.hexValue else {
                    throw MalformedInput("a % is not followed by two hexadecimal digits")
                }
                byte = high << 4 | low
            } else if plusIsSpace, byte == UInt8(ascii: "+") {
                byte = 0x20
            }
            guard byte != 0 else { throw notText }
            bytes[count] = byte
            count += 1
        }
        return bytes[..<count]
    }

    private static let notText = MalformedInput("a parameter is not ordinary UTF-8 text")
}
