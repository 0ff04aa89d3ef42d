import LatchkeyCoding

/// The issuer or subject of a certificate. Two are equal when their attributes are, whatever the string types.
package struct DistinguishedName: Sendable, Equatable {
    package struct Kind: Sendable, Equatable {
        let id: DER

        package static let commonName = Kind(id: .oid(2, 5, 4, 3))
        package static let serialNumber = Kind(id: .oid(2, 5, 4, 5))
        package static let country = Kind(id: .oid(2, 5, 4, 6))
        package static let organization = Kind(id: .oid(2, 5, 4, 10))
        package static let organizationalUnit = Kind(id: .oid(2, 5, 4, 11))
    }

    private struct Attribute: Equatable {
        let kind: Kind
        let value: [UInt8]
        let text: String

        static func == (left: Self, right: Self) -> Bool { left.kind == right.kind && left.value == right.value }
    }

    private let attributes: [Attribute]

    init(_ name: DER) throws {
        attributes = try name.children().flatMap { try $0.children(.set) }.map {
            let parts = try $0.children(atLeast: 2)
            return try Attribute(
                kind: Kind(id: parts[0]), value: parts[1].content, text: String(certificateText: parts[1].content))
        }
    }

    package var isEmpty: Bool { attributes.isEmpty }

    package var values: [String] { attributes.map(\.text) }

    /// The first attribute of this kind.
    package subscript(kind: Kind) -> String? {
        attributes.first { $0.kind == kind }?.text
    }
}
