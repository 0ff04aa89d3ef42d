/// A statement and its values. What is interpolated is always bound, so the natural spelling cannot inject.
///
///     let query: SQL = "SELECT * FROM users WHERE id = \(id)"
struct SQL: Sendable, ExpressibleByStringInterpolation, StringInterpolationProtocol {
    /// Placeholders are `?`. No statement has that character for any other purpose.
    private(set) var text = ""
    private(set) var values: [SQLValue] = []

    init(literalCapacity: Int, interpolationCount: Int) {
        text.reserveCapacity(literalCapacity + interpolationCount)
        values.reserveCapacity(interpolationCount)
    }

    init(stringLiteral literal: StaticString) { text = literal.description }
    init(stringInterpolation: SQL) { self = stringInterpolation }

    /// For text that the store has made itself. Nothing from a request may come here.
    init(trusted text: String) { self.text = text }

    /// A table's, column's or schema's name.
    init(name: String) { text = "\"" + name.replacing("\"", with: "\"\"") + "\"" }

    init(value: SQLValue) { (text, values) = ("?", [value]) }

    mutating func appendLiteral(_ literal: StaticString) { text += literal.description }

    mutating func appendInterpolation(_ value: some SQLRepresentable) {
        text += "?"
        values.append(value.sqlValue)
    }

    mutating func appendInterpolation(_ value: (some SQLRepresentable)?) {
        text += "?"
        values.append(value.sqlValue)
    }

    mutating func appendInterpolation(_ fragment: SQL) {
        text += fragment.text
        values += fragment.values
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
