/// One ASN.1 item. Reading is tolerant, since real devices break DER's rules; writing is strict.
///
/// Children are read only when asked for, so nesting costs no stack.
package struct DER: Sendable, Equatable {
    package struct Tag: Sendable, Hashable {
        /// The class and the constructed bit: the top three bits of the first byte.
        package let form: UInt8
        package let number: UInt32

        package static let boolean = Tag(form: 0, number: 1)
        package static let integer = Tag(form: 0, number: 2)
        package static let bitString = Tag(form: 0, number: 3)
        package static let octetString = Tag(form: 0, number: 4)
        package static let null = Tag(form: 0, number: 5)
        package static let objectIdentifier = Tag(form: 0, number: 6)
        package static let enumerated = Tag(form: 0, number: 10)
        package static let utf8String = Tag(form: 0, number: 12)
        package static let sequence = Tag(form: 0x20, number: 16)
        package static let set = Tag(form: 0x20, number: 17)

        package static func universal(_ number: UInt32) -> Tag { Tag(form: 0, number: number) }
        package static func explicit(_ number: UInt32) -> Tag { Tag(form: 0xA0, number: number) }
        package static func implicit(_ number: UInt32) -> Tag { Tag(form: 0x80, number: number) }
    }

    package let tag: Tag
    package let content: [UInt8]
    /// The whole item, exactly as it arrived.
    package let encoded: [UInt8]

    package init(decoding bytes: [UInt8]) throws {
        var reader = ByteReader(bytes, subject: "the DER")
        try self.init(from: &reader)
        try reader.expectEnd()
    }

    package init(from reader: inout ByteReader) throws {
        let start = reader.offset
        tag = try Self.tag(from: &reader)
        var length = UInt32(try reader.byte())
        if length >= 0x80 {
            guard (0x81...0x84).contains(length) else { throw MalformedInput("a DER length is indefinite or too long") }
            length = try reader.bytes(length - 0x80).reduce(0) { $0 << 8 | UInt32($1) }
        }
        content = try reader.bytes(length)
        encoded = reader.consumed(since: start)
    }

    package init(_ tag: Tag, _ content: [UInt8]) {
        var encoded: [UInt8] = []
        encoded.reserveCapacity(content.count + 4)
        encoded.append(tag.form | UInt8(min(tag.number, 31)))
        if tag.number >= 31 { encoded += Self.base128(UInt64(tag.number)) }
        if content.count < 0x80 {
            encoded.append(UInt8(content.count))
        } else {
            let digits = content.count.bigEndianBytes.drop { $0 == 0 }
            encoded += [0x80 | UInt8(digits.count)] + digits
        }
        encoded += content
        (self.tag, self.content, self.encoded) = (tag, content, encoded)
    }

    static func base128(_ value: UInt64) -> [UInt8] {
        var digits = [UInt8(value & 0x7F)]
        var rest = value >> 7
        while rest > 0 {
            digits.insert(UInt8(rest & 0x7F) | 0x80, at: 0)
            rest >>= 7
        }
        return digits
    }

    private static func tag(from reader: inout ByteReader) throws -> Tag {
        let first = try reader.byte()
        guard first & 31 == 31 else { return Tag(form: first & 0xE0, number: UInt32(first & 31)) }
        var number: UInt32 = 0
        for _ in 0..<4 {
            let digit = try reader.byte()
            number = number << 7 | UInt32(digit & 0x7F)
            if digit < 0x80 { return Tag(form: first & 0xE0, number: number) }
        }
        throw MalformedInput("a DER tag is too long")
    }
}
