/// A JSON value.
///
///     let claims = try JSON(parsing: body)
///     let email = claims["email"]?.string
public enum JSON: Sendable, Equatable {
    case null
    case bool(Bool)
    case integer(Int64)
    /// A number with a fraction or an exponent, or one too large for `integer`.
    case real(Double)
    case string(String)
    case array([JSON])
    case object(Object)

    /// The member of this name, if this is an object.
    public subscript(name: String) -> JSON? { object?[name] }

    /// Nil for a value of any other kind, as are `string`, `array` and `object`.
    public var bool: Bool? { if case .bool(let value) = self { value } else { nil } }
    public var string: String? { if case .string(let value) = self { value } else { nil } }
    public var array: [JSON]? { if case .array(let value) = self { value } else { nil } }
    public var object: Object? { if case .object(let value) = self { value } else { nil } }

    /// The value of any whole number that fits, however it was written.
    public var integer: Int64? {
        switch self {
        case .integer(let value): value
        case .real(let value): Int64(exactly: value)
        default: nil
        }
    }
}

extension JSON {
    /// Members in the order in which they were written. Names are compared as bytes.
    public struct Object: Sendable, Equatable {
        public internal(set) var members: [(name: String, value: JSON)] = []

        public init() {}

        /// The member of this name. Setting it to nil removes it.
        public subscript(name: String) -> JSON? {
            get { members.first { $0.name.isSameBytes(as: name) }?.value }
            set {
                let index = members.firstIndex { $0.name.isSameBytes(as: name) }
                if let index { members.remove(at: index) }
                if let newValue { members.insert((name, newValue), at: index ?? members.count) }
            }
        }

        public static func == (left: Object, right: Object) -> Bool {
            left.members.count == right.members.count && left.members.allSatisfy { right[$0.name] == $0.value }
        }
    }
}
