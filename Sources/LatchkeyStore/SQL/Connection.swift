/// One connection of either engine. Its calls block, so they run only on the engine's own threads.
protocol Connection: AnyObject {
    var dialect: Dialect { get }

    func query(_ sql: SQL) throws -> [Row]

    /// Returns the number of rows changed.
    @discardableResult
    func execute(_ sql: SQL) throws -> Int
}

/// The little that the engines spell differently.
struct Dialect: Sendable {
    /// A primary key that counts up by itself.
    let serialKey: SQL
}

struct Row {
    let columns: [String: Int]
    let values: [SQLValue]

    subscript<Value: SQLRepresentable>(column: String) -> Value {
        get throws {
            guard let index = columns[column], let value = Value(sqlValue: values[index]) else {
                throw StoreError(.damaged, "the column \(column) does not hold what it should")
            }
            return value
        }
    }
}
