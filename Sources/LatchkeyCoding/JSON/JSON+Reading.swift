extension JSON {
    /// A type that a member is expected to have, and its name for an error.
    @usableFromInline package struct Shape<Value>: Sendable {
        @usableFromInline package let read: @Sendable (JSON) -> Value?
        private let describe: @Sendable () -> String

        @usableFromInline package var name: String { describe() }

        package init(_ name: @autoclosure @escaping @Sendable () -> String, read: @escaping @Sendable (JSON) -> Value?)
        {
            describe = name
            self.read = read
        }

        package static func list<Item>(of item: Shape<Item>) -> Self where Value == [Item] {
            Self("a list in which each item is \(item.name)") { json in
                guard let items = json.array else { return nil }
                let values = items.compactMap(item.read)
                return values.count == items.count ? values : nil
            }
        }
    }

    /// `subject` names the value in an error, as in "the credential".
    package func requireObject(_ subject: String) throws -> Object {
        guard let object else { throw MalformedInput("\(subject) must be a JSON object") }
        return object
    }
}

extension JSON.Shape<String> {
    package static var string: Self { Self("a string") { $0.string } }
}

extension JSON.Shape<[String]> {
    package static let strings = Self("a list in which each item is a string") { json in
        guard let items = json.array else { return nil }
        let texts = items.compactMap(\.string)
        return texts.count == items.count ? texts : nil
    }
}

extension JSON.Shape<Bool> {
    package static var bool: Self { Self("true or false") { $0.bool } }
}

extension JSON.Shape<Int64> {
    package static var integer: Self { Self("a whole number") { $0.integer } }
}

extension JSON.Shape<JSON.Object> {
    package static var object: Self { Self("an object") { $0.object } }
}

extension JSON.Shape<[JSON]> {
    package static var array: Self { Self("a list") { $0.array } }
}

extension JSON.Shape<[UInt8]> {
    /// Base64 of either alphabet, padded or not.
    package static var bytes: Self { Self("base64url") { $0.string.flatMap { try? [UInt8](anyBase64: $0) } } }
}

extension JSON.Object {
    package init(parsing bytes: some Collection<UInt8>) throws {
        try self.init(parsing: Array(bytes))
    }

    package init(parsing text: String.UTF8View) throws {
        try self.init(parsing: Array(text))
    }

    package init(parsing bytes: [UInt8]) throws {
        self = try JSON(bytes: bytes).requireObject("the text")
    }

    /// Nil when the member is absent or null. A member of another type is an error, never taken for absent.
    @inlinable package func optional<Value>(_ name: String, _ shape: JSON.Shape<Value>) throws -> Value? {
        guard let member = member(name) else { return nil }
        guard let value = shape.read(member) else { throw fault(of: name, mustBe: shape.name) }
        return value
    }

    @inlinable package func require<Value>(_ name: String, _ shape: JSON.Shape<Value>) throws -> Value {
        guard let value = try optional(name, shape) else { throw fault(of: name, mustBe: nil) }
        return value
    }

    @usableFromInline func member(_ name: String) -> JSON? {
        let member = self[name]
        if case .null = member { return nil }
        return member
    }

    @usableFromInline func fault(of name: String, mustBe shape: String?) -> any Error {
        MalformedInput("\"\(name)\" " + (shape.map { "must be " + $0 } ?? "is missing"))
    }

    package func refuseMembers(otherThan known: [String]) throws {
        guard let unknown = members.first(where: { !known.containsSameBytes(as: $0.name) }) else { return }
        throw MalformedInput(
            "\"\(unknown.name.printable(limit: 40))\" is not known here; use \(known.joined(separator: ", "))")
    }
}
