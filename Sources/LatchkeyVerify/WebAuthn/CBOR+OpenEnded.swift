import LatchkeyCoding

extension CBOR {
    private static let openArray: UInt8 = 0x9F
    private static let openMap: UInt8 = 0xBF
    private static let end: UInt8 = 0xFF

    /// Also reads outer maps and arrays of indefinite length, in which some clients wrap an attestation object.
    package init(decodingOpenEnded bytes: [UInt8]) throws {
        var reader = ByteReader(bytes, subject: "the CBOR")
        self = try Self.openEnded(from: &reader, levelsLeft: 5)
        try reader.expectEnd()
    }

    private static func openEnded(from reader: inout ByteReader, levelsLeft: Int) throws -> CBOR {
        guard levelsLeft > 0, reader.next == openArray || reader.next == openMap else { return try CBOR(from: &reader) }
        let isMap = try reader.byte() == openMap
        var items: [CBOR] = []
        while reader.next != end { items.append(try openEnded(from: &reader, levelsLeft: levelsLeft - 1)) }
        _ = try reader.byte()
        guard isMap else { return .array(items) }
        let pairs = stride(from: 1, to: items.count, by: 2).map { (items[$0 - 1], items[$0]) }
        let entries = Dictionary(pairs) { first, _ in first }
        guard entries.count * 2 == items.count else {
            throw MalformedInput("a CBOR map repeats a key or lacks a value")
        }
        return .map(entries)
    }
}
