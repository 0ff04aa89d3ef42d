extension CBOR {
    /// The CTAP2 canonical form: shortest heads, and keys ordered by major type, then length, then bytes.
    package var encoded: [UInt8] {
        switch self {
        case .integer(let value): value < 0 ? Self.head(1, UInt64(~value)) : Self.head(0, UInt64(value))
        case .bytes(let bytes): Self.head(2, UInt64(bytes.count)) + bytes
        case .text(let text): Self.head(3, UInt64(text.utf8.count)) + text.utf8
        case .array(let items): Self.head(4, UInt64(items.count)) + items.flatMap(\.encoded)
        case .map(let entries): Self.head(5, UInt64(entries.count)) + Self.encodeInOrder(entries)
        case .bool(let value): [value ? 0xF5 : 0xF4]
        case .null: [0xF6]
        case .other(let encoding): encoding
        }
    }

    private static func encodeInOrder(_ entries: [CBOR: CBOR]) -> [UInt8] {
        // A shortest head starts with the type and the length, so the order of the bytes is that order.
        entries.map { (key: $0.key.encoded, value: $0.value.encoded) }
            .sorted { $0.key.lexicographicallyPrecedes($1.key) }
            .flatMap { $0.key + $0.value }
    }

    private static func head(_ majorType: UInt8, _ argument: UInt64) -> [UInt8] {
        let (size, byteCount): (UInt8, Int) =
            switch argument {
            case ..<24: (UInt8(argument), 0)
            case ...0xFF: (24, 1)
            case ...0xFFFF: (25, 2)
            case ...0xFFFF_FFFF: (26, 4)
            default: (27, 8)
            }
        return [majorType << 5 | size] + argument.bigEndianBytes.suffix(byteCount)
    }
}
