import LatchkeyCoding

/// An extension of a UAF message.
public struct UAFExtension: Sendable, Equatable {
    public let id: String
    /// Text, or base64url where the extension's data is binary.
    public let data: String
    /// Whether a party that does not know the extension must fail.
    public let isCritical: Bool

    public init(id: String, data: String = "", isCritical: Bool = false) {
        self.id = id
        self.data = data
        self.isCritical = isCritical
    }
}

extension UAFExtension: JSONRepresentable {
    package static func list(in json: JSON.Object) throws -> [UAFExtension] {
        try (json.optional("exts", .filledList(of: .object, atMost: 32)) ?? []).map {
            try Self(
                id: $0.require("id", .characters(1...32)), data: $0.require("data", .string),
                isCritical: $0.require("fail_if_unknown", .bool))
        }
    }

    package var json: JSON { JSON.Object(["id": id, "data": data, "fail_if_unknown": isCritical]).json }
}

extension [UAFExtension] {
    /// The first extension that must be understood, and is not among the `known` ones.
    package func firstCritical(notIn known: [String]) -> UAFExtension? {
        first { $0.isCritical && !known.containsSameBytes(as: $0.id) }
    }
}
