import LatchkeyCoding

// UAF's dictionaries are stricter than JSON: nothing is null, and strings and lists are not empty unless stated.

extension JSON {
    /// Bounds the work that one UAF message can cause. A transaction's images make up most of a large one.
    package static let maximumUAFByteCount = 1 << 20

    package init(parsingUAF bytes: some Collection<UInt8>) throws {
        guard bytes.count <= Self.maximumUAFByteCount else { throw MalformedInput("the UAF message is too large") }
        try self.init(parsing: bytes)
        guard !holdsNull else { throw MalformedInput("a UAF message must not hold null") }
    }

    // The parser has bounded the depth.
    private var holdsNull: Bool {
        switch self {
        case .null: true
        case .array(let items): items.contains(where: \.holdsNull)
        case .object(let object): object.members.contains(where: \.value.holdsNull)
        default: false
        }
    }
}

extension JSON.Shape {
    package static func filledList<Item>(of item: JSON.Shape<Item>, atMost limit: Int = 1024) -> Self
    where Value == [Item] {
        Self("a list of 1 to \(limit) items, each \(item.name)") { json in
            (1...limit).contains(json.array?.count ?? 0) ? Self.list(of: item).read(json) : nil
        }
    }
}

extension JSON.Shape where Value: FixedWidthInteger & UnsignedInteger & Sendable {
    package static var unsignedNumber: Self {
        Self("a whole number from 0 to \(Value.max)") { $0.integer.flatMap { Value(exactly: $0) } }
    }
}

extension JSON.Shape<String> {
    package static func characters(_ count: ClosedRange<Int>) -> Self {
        Self("a string of \(count.lowerBound) to \(count.upperBound) characters") { json in
            json.string.flatMap { count.contains($0.unicodeScalars.count) ? $0 : nil }
        }
    }
}

extension JSON.Shape<[UInt8]> {
    package static func octets(_ count: ClosedRange<Int>) -> Self {
        Self("base64url of \(count.lowerBound) to \(count.upperBound) bytes") { json in
            Self.bytes.read(json).flatMap { count.contains($0.count) ? $0 : nil }
        }
    }
}

extension Array {
    /// Nil for an empty list, which UAF leaves out.
    package var unlessEmpty: Self? { isEmpty ? nil : self }
}
