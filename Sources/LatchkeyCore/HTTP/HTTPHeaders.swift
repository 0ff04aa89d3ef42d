import LatchkeyCoding

/// Header fields, in order. Names are compared without regard to case.
public struct HTTPHeaders: Sendable, ExpressibleByDictionaryLiteral {
    public private(set) var fields: [(name: String, value: String)] = []

    public init(dictionaryLiteral fields: (String, String)...) {
        self.fields = fields
    }

    /// The field's value. Several fields of one name are joined with commas, as RFC 9110 defines.
    public subscript(name: String) -> String? {
        get {
            var joined: String?
            for index in fields.indices where Self.isSameName(fields[index].name, name) {
                if joined == nil { joined = fields[index].value } else { joined? += ", " + fields[index].value }
            }
            return joined
        }
        set {
            fields.removeAll { Self.isSameName($0.name, name) }
            if let newValue { append(name, newValue) }
        }
    }

    public mutating func append(_ name: String, _ value: String) {
        // Room for all that a reply usually gains.
        if fields.capacity < 10 { fields.reserveCapacity(10) }
        fields.append((name, value))
    }

    package func all(_ name: String) -> [String] {
        fields.filter { Self.isSameName($0.name, name) }.map(\.value)
    }

    /// `Content-Type` in lower case, without its parameters.
    package var mediaType: String? {
        self["Content-Type"]?.cut(atByte: ";").before.trimmed.asciiLowercased
    }

    private static func isSameName(_ left: String, _ right: String) -> Bool {
        guard left.utf8.count == right.utf8.count else { return false }
        return left.withBytes { left in
            right.withBytes { left.elementsEqual($0) { $0 == $1 || ($0 ^ $1 == 0x20 && $0.isASCIILetter) } }
        }
    }
}
