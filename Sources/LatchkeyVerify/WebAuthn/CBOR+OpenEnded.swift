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
        let value =
            isMap
            ? try entries(from: &reader, levelsLeft: levelsLeft - 1)
            : try items(from: &reader, levelsLeft: levelsLeft - 1)
        _ = try reader.byte()
        return value
    }

    private static func items(from reader: inout ByteReader, levelsLeft: Int) throws -> CBOR {
        var items: [CBOR] = []
        while reader.next != end {
            items.append(try openEnded(from: &reader, levelsLeft: levelsLeft))
        }
        return .array(items)
    }

    private static func entries(from reader: inout ByteReader, levelsLeft: Int) throws -> CBOR {
        var entries: [CBOR: CBOR] = [:]
        while reader.next != end {
            let key = try mapKey(from: &reader)
            guard reader.next != end, entries[key] == nil else {
                throw MalformedInput("a CBOR map repeats a key or lacks a value")
            }
            entries[key] = try openEnded(from: &reader, levelsLeft: levelsLeft)
        }
        return .map(entries)
    }
}
