import LatchkeyCoding

/// A value that is stored as a JSON object in one TEXT column. Its members are part of the schema.
protocol JSONColumn: SQLRepresentable {
    init(json: JSON.Object) throws
    var object: JSON.Object { get }
}

extension JSONColumn {
    init?(sqlValue: SQLValue) {
        guard let object = JSON.Object(sqlValue: sqlValue) else { return nil }
        try? self.init(json: object)
    }

    var sqlValue: SQLValue { object.sqlValue }
}

/// An enum that is stored as its raw value. A value that this version does not know makes its row count as damaged.
protocol EnumColumn: SQLRepresentable, RawRepresentable<String> {}

extension EnumColumn {
    init?(sqlValue: SQLValue) {
        guard let text = String(sqlValue: sqlValue) else { return nil }
        self.init(rawValue: text)
    }

    var sqlValue: SQLValue { .text(rawValue) }
}
