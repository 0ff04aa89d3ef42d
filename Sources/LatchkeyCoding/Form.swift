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
        try self.init(bytes: Array(text), repeatable: repeatable)
    }

    private init(bytes text: [UInt8], repeatable: [String]) throws {
        for pair in text.split(separator: UInt8(ascii: "&"), maxSplits: Self.maximumFields).enumerated() {
            guard pair.offset < Self.maximumFields else {
                throw MalformedInput("there are more than \(Self.maximumFields) parameters")
            }
            let parts = pair.element.split(separator: UInt8(ascii: "="), maxSplits: 1, omittingEmptySubsequences: false)
            guard parts.count == 2, !parts[1].isEmpty else { continue }
            let name = try Self.unescape(slice: parts[0], plusIsSpace: true)
            guard self[name] == nil || repeatable.containsSameBytes(as: name) else {
                throw MalformedInput("the parameter \(name.printable(limit: 40)) is repeated")
            }
            append(name, try Self.unescape(slice: parts[1], plusIsSpace: true))
        }
    }

    package subscript(name: String) -> String? {
        get { fields.first { $0.name.isSameBytes(as: name) }?.value }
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
        for byte in text.utf8 {
            if byte.isUnreserved { escaped.append(byte) } else { escaped += ("%" + [byte].hex.uppercased()).utf8 }
        }
        return String(decoding: escaped, as: UTF8.self)
    }

    package static func unescape(_ text: some Collection<UInt8>, plusIsSpace: Bool = true) throws -> String {
        try unescape(slice: Array(text)[...], plusIsSpace: plusIsSpace)
    }

    private static func unescape(slice text: ArraySlice<UInt8>, plusIsSpace: Bool) throws -> String {
        var bytes: [UInt8] = []
        bytes.reserveCapacity(text.count)
        var rest = text.makeIterator()
        while let byte = rest.next() {
            if byte == UInt8(ascii: "%") {
                guard let high = rest.next()?.hexValue, let low = rest.next()?.hexValue else {
                    throw MalformedInput("a % is not followed by two hexadecimal digits")
                }
                bytes.append(high << 4 | low)
            } else {
                bytes.append(plusIsSpace && byte == UInt8(ascii: "+") ? 0x20 : byte)
            }
        }
        guard !bytes.contains(0), let text = String(strictUTF8: bytes) else {
            throw MalformedInput("a parameter is not ordinary UTF-8 text")
        }
        return text
    }
}
