// Reading
extension DER {
    package func content(_ expected: Tag) throws -> [UInt8] {
        guard tag == expected else {
            throw MalformedInput("a DER item has tag \(tag.number) where tag \(expected.number) belongs")
        }
        return content
    }

    /// The items inside this one. There are at least `minimum`, so that many may be indexed.
    package func children(_ expected: Tag = .sequence, atLeast minimum: Int = 0) throws -> [DER] {
        var reader = ByteReader(try content(expected), subject: "the DER")
        var items: [DER] = []
        while !reader.isAtEnd { items.append(try DER(from: &reader)) }
        guard items.count >= minimum else { throw MalformedInput("a DER structure lacks some of its parts") }
        return items
    }

    /// An INTEGER read as unsigned, without leading zeros.
    package func magnitude() throws -> [UInt8] {
        Array(try content(.integer).drop { $0 == 0 })
    }

    package func integer(_ expected: Tag = .integer) throws -> Int64 {
        let bytes = try content(expected)
        guard let first = bytes.first, bytes.count <= 8 else { throw MalformedInput("a DER integer is out of range") }
        return bytes.reduce(first < 0x80 ? 0 : -1) { $0 << 8 | Int64($1) }
    }

    package func boolean() throws -> Bool {
        try content(.boolean).contains { $0 != 0 }
    }

    /// The bytes of a BIT STRING, after its count of unused bits.
    package func bits() throws -> [UInt8] {
        Array(try content(.bitString).dropFirst())
    }
}

// Writing
extension DER {
    package static let null = DER(.null, [])

    package static func sequence(_ items: [DER]) -> DER { DER(.sequence, items.reduce(into: []) { $0 += $1.encoded }) }
    package static func bits(_ bytes: [UInt8]) -> DER { DER(.bitString, [0] + bytes) }

    package static func integer(magnitude: [UInt8]) -> DER {
        let digits = magnitude.drop { $0 == 0 }
        return DER(.integer, (digits.first ?? 0x80) < 0x80 ? Array(digits) : [0] + digits)
    }

    /// An OBJECT IDENTIFIER from its arcs. Compare identifiers with `==`.
    package static func oid(_ first: UInt8, _ second: UInt8, _ rest: UInt64...) -> DER {
        DER(.objectIdentifier, ([UInt64(first) * 40 + UInt64(second)] + rest).flatMap(base128))
    }
}
