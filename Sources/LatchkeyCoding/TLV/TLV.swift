/// One item of FIDO UAF's tag-length-value encoding: a 16-bit tag and length, both little-endian, then the value.
///
/// Children are read only when asked for, so nesting costs no stack.
package struct TLV: Sendable, Equatable {
    package let tag: UInt16
    package let value: [UInt8]

    package init(_ tag: UInt16, _ value: [UInt8]) throws {
        guard value.count <= UInt16.max else { throw MalformedInput("a TLV value is longer than 65535 bytes") }
        self.tag = tag
        self.value = value
    }

    package init(_ tag: UInt16, children: [TLV]) throws {
        try self.init(tag, children.flatMap(\.encoded))
    }

    package init(decoding bytes: [UInt8]) throws {
        var reader = ByteReader(bytes, subject: "the TLV")
        try self.init(from: &reader)
        try reader.expectEnd()
    }

    private init(from reader: inout ByteReader) throws {
        let tag = try reader.littleEndian(UInt16.self)
        try self.init(tag, reader.bytes(reader.littleEndian(UInt16.self)))
    }

    /// An item has only one encoding, so for one that was decoded these are the bytes that arrived.
    package var encoded: [UInt8] { tag.littleEndianBytes + UInt16(value.count).littleEndianBytes + value }

    /// A reader that does not know a critical tag must give up.
    package var isCritical: Bool { tag & 0x2000 != 0 }

    package func children() throws -> [TLV] {
        var reader = ByteReader(value, subject: "the TLV item \(Self.name(of: tag))")
        var items: [TLV] = []
        while !reader.isAtEnd { items.append(try TLV(from: &reader)) }
        return items
    }

    package static func name(of tag: UInt16) -> String { tag.bigEndianBytes.hex.uppercased() }
}
