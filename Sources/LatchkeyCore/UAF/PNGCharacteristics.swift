import LatchkeyCoding

/// UAF's `DisplayPNGCharacteristicsDescriptor`: the fields of a PNG header that a display can show.
package enum PNGCharacteristics {
    private static let sizes = ["width", "height"]
    private static let octets = ["bitDepth", "colorType", "compression", "filter", "interlace"]
    /// The file signature, then the length and type of the IHDR chunk.
    private static let start: [UInt8] = [137, 80, 78, 71, 13, 10, 26, 10, 0, 0, 0, 13, 73, 72, 68, 82]

    package static func read(from png: [UInt8]) throws -> JSON.Object {
        var reader = ByteReader(png, subject: "the PNG image")
        guard try reader.bytes(start.count) == start else { throw MalformedInput("the image is not a PNG") }
        var result = JSON.Object()
        for name in sizes { result[name] = .integer(Int64(try reader.bigEndian(UInt32.self))) }
        for name in octets { result[name] = .integer(Int64(try reader.byte())) }
        return result
    }

    /// The descriptor with only its defined members, so that it is safe to store.
    package static func checked(_ json: JSON.Object) throws -> JSON.Object {
        func numbers(_ names: [String], in json: JSON.Object, _ shape: JSON.Shape<some BinaryInteger>) throws
            -> JSON.Object
        {
            try names.reduce(into: JSON.Object()) { $0[$1] = .integer(Int64(try json.require($1, shape))) }
        }
        var result = try numbers(sizes, in: json, JSON.Shape<UInt32>.unsignedNumber)
            .merging(numbers(octets, in: json, JSON.Shape<UInt8>.unsignedNumber))
        result["plte"] = try json.optional("plte", .filledList(of: .object, atMost: 256))?
            .map { try numbers(["r", "g", "b"], in: $0, JSON.Shape<UInt16>.unsignedNumber) }.json
        return result
    }

    package static func list(in json: JSON.Object) throws -> [JSON.Object] {
        try (json.optional("tcDisplayPNGCharacteristics", .filledList(of: .object, atMost: 16)) ?? []).map(checked)
    }

    package static func withoutPalette(_ descriptor: JSON.Object) -> JSON.Object {
        var descriptor = descriptor
        descriptor["plte"] = nil
        return descriptor
    }

    package static func areAlike(_ left: JSON.Object, _ right: JSON.Object) -> Bool {
        (sizes + octets).allSatisfy { left[$0] == right[$0] }
    }
}
