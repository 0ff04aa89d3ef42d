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
            get { index(of: name).map { members[$0].value } }
            set {
                switch (index(of: name), newValue) {
                case (nil, let value?): members.append((name, value))
                case (let index?, let value?): members[index].value = value
                case (let index?, nil): members.remove(at: index)
                case (nil, nil): break
                }
            }
        }

        func index(of name: String) -> Int? {
            members.indices.first { members[$0].name.isSameBytes(as: name) }
        }

        public static func == (left: Object, right: Object) -> Bool {
            guard left.members.count == right.members.count else { return false }
            let places = right.placesByName
            return left.members.allSatisfy { places[$0.name.bytes].map { right.members[$0].value } == $0.value }
        }

        /// For looking up many names, where searching for each would take quadratic time.
        var placesByName: [[UInt8]: Int] {
            members.indices.reduce(into: [:]) { $0[members[$1].name.bytes] = $1 }
        }
    }
}
