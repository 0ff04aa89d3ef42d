extension CBOR {
    package static let maximumDepth = 16
    private static let simpleValues: [UInt8: CBOR] = [0xF4: .bool(false), 0xF5: .bool(true), 0xF6: .null]

    /// Reads one whole item. Forms that are not canonical are accepted, as real keys send them; a repeated map key
    /// is not.
    package init(decoding bytes: [UInt8]) throws {
        try self.init(decoding: bytes, keepingFlawedText: false)
    }

    /// For messages with names in them, which a key may have cut inside a character. A value that is not ordinary UTF-8
    /// then has `flawedText`, and no `text`. A map's keys must still be sound.
    package init(decoding bytes: [UInt8], keepingFlawedText: Bool) throws {
        var reader = ByteReader(bytes, subject: "the CBOR")
        self = try Self.item(from: &reader, depth: 0, keepingFlawedText: keepingFlawedText)
        try reader.expectEnd()
    }

    /// Reads one item, and leaves what follows it.
    package init(from reader: inout ByteReader) throws {
        self = try Self.item(from: &reader, depth: 0, keepingFlawedText: false)
    }

    /// Reads a key of the kinds that CTAP, WebAuthn and COSE use. Any other is refused unread, since a key that holds
    /// maps would be hashed again at each of its levels.
    package static func mapKey(from reader: inout ByteReader) throws -> CBOR {
        // Major types 0 to 3 are the integers, bytes and text.
        if let head = reader.next, head >> 5 > 3 {
            throw MalformedInput("a CBOR map key must be an integer, text or bytes")
        }
        return try CBOR(from: &reader)
    }

    /// The bytes of a text string that was kept although it is not ordinary UTF-8.
    package var flawedText: [UInt8]? {
        guard case .other(let encoding) = self else { return nil }
        var reader = ByteReader(encoding, subject: "the CBOR")
        guard let head = try? reader.byte(), head >> 5 == 3 else { return nil }
        guard let count = try? Self.argument(head & 31, from: &reader) else { return nil }
        return try? reader.bytes(count)
    }

    private static func item(from reader: inout ByteReader, depth: Int, keepingFlawedText: Bool) throws -> CBOR {
        guard depth <= maximumDepth else { throw MalformedInput("the CBOR is nested over \(maximumDepth) levels deep") }
        let start = reader.offset
        let head = try reader.byte()
        let argument = try argument(head & 31, from: &reader)
        switch head >> 5 {
        case 0, 1:
            guard let value = Int64(exactly: argument) else { throw MalformedInput("a CBOR integer is too large") }
            return .integer(head >> 5 == 0 ? value : ~value)
        case 2:
            return .bytes(try reader.bytes(argument))
        case 3:
            if let text = String(strictUTF8: try reader.bytes(argument)) { return .text(text) }
            guard keepingFlawedText else { throw MalformedInput("a CBOR string is not ordinary UTF-8 text") }
            return .other(reader.consumed(since: start))
        case 4:
            // The count is the sender's word, so nothing is reserved for it.
            var items: [CBOR] = []
            for _ in 0..<argument {
                items.append(try item(from: &reader, depth: depth + 1, keepingFlawedText: keepingFlawedText))
            }
            return .array(items)
        case 5:
            var entries: [CBOR: CBOR] = [:]
            for _ in 0..<argument {
                let key = try mapKey(from: &reader)
                let value = try item(from: &reader, depth: depth + 1, keepingFlawedText: keepingFlawedText)
                guard entries.updateValue(value, forKey: key) == nil else {
                    throw MalformedInput("a CBOR map has the same key twice")
                }
            }
            return .map(entries)
        case 6:
            throw MalformedInput("CBOR tags are not allowed here")
        default:
            return simpleValues[head] ?? .other(reader.consumed(since: start))
        }
    }

    private static func argument(_ size: UInt8, from reader: inout ByteReader) throws -> UInt64 {
        switch size {
        case ..<24: UInt64(size)
        case 24...27: try reader.slice(1 << Int(size - 24)).reduce(0) { $0 << 8 | UInt64($1) }
        default: throw MalformedInput("CBOR of indefinite length is not allowed here")
        }
    }
}
