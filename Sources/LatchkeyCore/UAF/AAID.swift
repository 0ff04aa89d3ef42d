import LatchkeyCoding

/// Names a model of UAF authenticator: four hexadecimal digits of vendor, `#`, and four of model.
///
/// The digits compare in any letter case, and keep the spelling that they came with.
public struct AAID: Sendable, Hashable, CustomStringConvertible {
    public let description: String
    private let number: UInt32

    /// Nil unless the text has the form `VVVV#MMMM`.
    public init?(_ text: String) {
        let digits = text.utf8.compactMap(\.hexValue)
        guard text.utf8.count == 9, digits.count == 8, text.utf8.dropFirst(4).first == UInt8(ascii: "#") else {
            return nil
        }
        description = text
        number = digits.reduce(0) { $0 << 4 | UInt32($1) }
    }

    package init(vendor: UInt16, model: UInt16) {
        description = "\(vendor.bigEndianBytes.hex)#\(model.bigEndianBytes.hex)".uppercased()
        number = UInt32(vendor) << 16 | UInt32(model)
    }

    /// The upper-case spelling, to store and look up by.
    package var canonical: String { description.uppercased() }

    public static func == (left: AAID, right: AAID) -> Bool { left.number == right.number }
    public func hash(into hasher: inout Hasher) { hasher.combine(number) }
}

extension JSON.Shape<AAID> {
    package static var aaid: Self { Self("an AAID, such as 1234#ABCD") { $0.string.flatMap(AAID.init) } }
}

/// The pair that identifies a UAF key.
public struct UAFKeyName: Sendable, Hashable, Codable {
    public let aaid: AAID
    public let keyID: [UInt8]

    public init(aaid: AAID, keyID: [UInt8]) {
        self.aaid = aaid
        self.keyID = keyID
    }
}

extension UAFKeyName: JSONRepresentable {
    package init(json: JSON.Object) throws {
        try self.init(aaid: json.require("aaid", .aaid), keyID: json.require("keyID", .octets(1...2048)))
    }

    package var json: JSON { JSON.Object(["aaid": aaid.description, "keyID": keyID.base64URL]).json }
}

extension AAID: Codable {
    public init(from decoder: any Decoder) throws {
        let value = try decoder.singleValueContainer()
        guard let aaid = try AAID(value.decode(String.self)) else {
            throw DecodingError.dataCorruptedError(in: value, debugDescription: "the text is not an AAID")
        }
        self = aaid
    }

    public func encode(to encoder: any Encoder) throws {
        var value = encoder.singleValueContainer()
        try value.encode(description)
    }
}
