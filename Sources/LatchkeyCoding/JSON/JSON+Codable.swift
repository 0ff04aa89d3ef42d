// For values that an app stores. What arrives from outside goes through `JSON(parsing:)`, which is stricter.
extension JSON: Codable {
    private static let maximumDecodingDepth = 64

    public init(from decoder: any Decoder) throws {
        let value = try decoder.singleValueContainer()
        guard decoder.codingPath.count <= Self.maximumDecodingDepth else {
            throw DecodingError.dataCorruptedError(in: value, debugDescription: "the JSON is nested too deeply")
        }
        if value.decodeNil() {
            self = .null
        } else if let bool = try? value.decode(Bool.self) {
            self = .bool(bool)
        } else if let integer = try? value.decode(Int64.self) {
            self = .integer(integer)
        } else if let real = try? value.decode(Double.self) {
            self = .real(real)
        } else if let string = try? value.decode(String.self) {
            self = .string(string)
        } else if (try? decoder.unkeyedContainer()) != nil {
            self = try .array([JSON](from: decoder))
        } else {
            self = try .object(Object(from: decoder))
        }
    }

    public func encode(to encoder: any Encoder) throws {
        var value = encoder.singleValueContainer()
        switch self {
        case .null: try value.encodeNil()
        case .bool(let bool): try value.encode(bool)
        case .integer(let integer): try value.encode(integer)
        case .real(let real): try value.encode(real)
        case .string(let string): try value.encode(string)
        case .array(let array): try value.encode(array)
        case .object(let object): try value.encode(object)
        }
    }
}

extension JSON.Object: Codable {
    /// A decoder keeps no order, so the members come sorted by name.
    public init(from decoder: any Decoder) throws {
        self.init()
        members = try [String: JSON](from: decoder).sorted { $0.key < $1.key }.map { ($0.key, $0.value) }
    }

    public func encode(to encoder: any Encoder) throws {
        try Dictionary(members.map { ($0.name, $0.value) }) { first, _ in first }.encode(to: encoder)
    }
}
