/// Names a model of UAF authenticator: four hexadecimal digits of vendor, `#`, and four of model.
///
/// The digits compare in any letter case, and keep the spelling that they came with.
public struct AAID: Sendable, Hashable, CustomStringConvertible {
    public let description: String

    /// Nil unless the text has the form `VVVV#MMMM`.
    public init?(_ text: String) {
        let parts = text.split(atByte: "#", keepingEmpty: true)
        guard parts.count == 2, parts.allSatisfy({ (try? [UInt8](hex: $0))?.count == 2 }) else { return nil }
        description = text
    }

    package init(vendor: UInt16, model: UInt16) {
        description = "\(vendor.bigEndianBytes.hex)#\(model.bigEndianBytes.hex)".uppercased()
    }

    /// The upper-case spelling, to store and look up by.
    public var canonical: String { description.uppercased() }

    public static func == (left: AAID, right: AAID) -> Bool { left.canonical == right.canonical }
    public func hash(into hasher: inout Hasher) { hasher.combine(canonical) }
}

extension JSON.Shape<AAID> {
    package static var aaid: Self { Self("an AAID, such as 1234#ABCD") { $0.string.flatMap(AAID.init) } }
}

/// The pair that identifies a UAF key.
public struct UAFKeyName: Sendable, Hashable {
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
