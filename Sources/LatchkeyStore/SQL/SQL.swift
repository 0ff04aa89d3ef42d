import LatchkeyCoding

/// A statement and its values. What is interpolated is always bound, so the natural spelling cannot inject.
///
///     let query: SQL = "SELECT * FROM users WHERE id = \(id)"
struct SQL: Sendable, ExpressibleByStringInterpolation, StringInterpolationProtocol {
    /// Finds a prepared statement by its text. All of it is compared, but hashing all would cost more than many a query.
    struct Key: Hashable {
        fileprivate let bytes: [UInt8]

        func hash(into hasher: inout Hasher) {
            hasher.combine(bytes.count)
            bytes.suffix(24).withUnsafeBytes { hasher.combine(bytes: $0) }
        }
    }

    private var bytes: [UInt8] = []
    private(set) var values: [SQLValue] = []

    /// Placeholders are `?`. No statement has that character for any other purpose.
    var text: String { String(decoding: bytes, as: UTF8.self) }
    var key: Key { Key(bytes: bytes) }

    init(literalCapacity: Int, interpolationCount: Int) {
        // With room for the fragments that it may take in.
        bytes.reserveCapacity(literalCapacity + 320)
        values.reserveCapacity(interpolationCount + 4)
    }

    init(stringLiteral literal: StaticString) { appendLiteral(literal) }
    init(stringInterpolation: SQL) { self = stringInterpolation }

    /// For text that the store has made itself. Nothing from a request may come here.
    init(trusted text: String) { bytes = text.bytes }

    /// A table's, column's or schema's name.
    init(name: String) { self.init(trusted: "\"" + name.replacing("\"", with: "\"\"") + "\"") }

    init(value: SQLValue) { bind(value) }

    /// The same statement with other values, for one that is run for many rows.
    func binding(_ values: [SQLValue]) -> SQL {
        var copy = self
        copy.values = values
        return copy
    }

    mutating func appendLiteral(_ literal: StaticString) { literal.withUTF8Buffer { bytes += $0 } }
    mutating func appendInterpolation(_ value: SQLValue) { bind(value) }
    mutating func appendInterpolation(_ value: some SQLRepresentable) { bind(value.sqlValue) }
    mutating func appendInterpolation(_ value: (some SQLRepresentable)?) { bind(value.sqlValue) }

    mutating func appendInterpolation(_ fragment: SQL) {
        bytes += fragment.bytes
        values += fragment.values
    }

    private mutating func bind(_ value: SQLValue) {
        bytes.append(UInt8(ascii: "?"))
        values.append(value)
    }
}

extension [SQL] {
    func joined(by separator: SQL) -> SQL {
        dropFirst().reduce(into: first ?? "") {
            $0.appendInterpolation(separator)
            $0.appendInterpolation($1)
        }
    }
}
