import LatchkeyCoding

/// The column types that both engines share: TEXT, BIGINT and BYTEA.
enum SQLValue: Sendable, Equatable {
    case null
    case integer(Int64)
    case text(String)
    case bytes([UInt8])

    /// Of a text or of bytes. It is 0 for the others.
    var byteCount: Int {
        switch self {
        case .null, .integer: 0
        case .text(let text): text.utf8.count
        case .bytes(let bytes): bytes.count
        }
    }
}

protocol SQLRepresentable {
    init?(sqlValue: SQLValue)
    var sqlValue: SQLValue { get }
}

extension String: SQLRepresentable {
    init?(sqlValue: SQLValue) {
        guard case .text(let text) = sqlValue else { return nil }
        self = text
    }

    var sqlValue: SQLValue { .text(self) }
}

extension Int64: SQLRepresentable {
    init?(sqlValue: SQLValue) {
        guard case .integer(let number) = sqlValue else { return nil }
        self = number
    }

    var sqlValue: SQLValue { .integer(self) }
}

extension Bool: SQLRepresentable {
    init?(sqlValue: SQLValue) {
        guard let number = Int64(sqlValue: sqlValue) else { return nil }
        self = number != 0
    }

    var sqlValue: SQLValue { .integer(self ? 1 : 0) }
}

extension [UInt8]: SQLRepresentable {
    init?(sqlValue: SQLValue) {
        guard case .bytes(let bytes) = sqlValue else { return nil }
        self = bytes
    }

    var sqlValue: SQLValue { .bytes(self) }
}

extension JSON.Object: SQLRepresentable {
    init?(sqlValue: SQLValue) {
        guard let text = String(sqlValue: sqlValue), let object = try? JSON.Object(parsing: text.utf8) else {
            return nil
        }
        self = object
    }

    var sqlValue: SQLValue { .text(jsonText) }
}

extension Optional: SQLRepresentable where Wrapped: SQLRepresentable {
    init?(sqlValue: SQLValue) {
        if case .null = sqlValue {
            self = .none
        } else if let value = Wrapped(sqlValue: sqlValue) {
            self = .some(value)
        } else {
            return nil
        }
    }

    var sqlValue: SQLValue { self?.sqlValue ?? .null }
}
