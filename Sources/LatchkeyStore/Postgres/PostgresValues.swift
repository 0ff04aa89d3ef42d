import CPostgres
import LatchkeyCoding

/// The numbers by which PostgreSQL knows its built-in types.
private enum TypeID {
    static let bool: Oid = 16
    static let bytea: Oid = 17
    static let int8: Oid = 20
    static let text: Oid = 25
    /// With int2, int4 and numeric, which literals and sums have.
    static let integers: [Oid] = [int8, 21, 23, 1700]
}

/// A statement's values in binary form. A null is not among them: it has no type to declare, so it is written out.
struct PostgresParameters {
    private var lengths: [Int32] = []
    /// It starts with a spare byte, since libpq takes a null pointer for NULL.
    private var storage: [UInt8] = []
    /// Tells apart the forms that one statement takes with different values.
    private(set) var signature: [Oid] = []

    init(_ values: [SQLValue]) {
        guard !values.isEmpty else { return }
        lengths.reserveCapacity(values.count)
        signature.reserveCapacity(values.count)
        storage.reserveCapacity(values.reduce(1) { $0 + 8 + $1.byteCount })
        storage.append(0)
        for value in values {
            switch value {
            case .null: signature.append(0)
            case .integer(let number): withUnsafeBytes(of: number.bigEndian) { add($0, as: TypeID.int8) }
            case .text(let text): PostgresText.escape(text).withBytes { add($0, as: TypeID.text) }
            case .bytes(let bytes): add(bytes, as: TypeID.bytea)
            }
        }
    }

    var types: [Oid] { signature.filter { $0 != 0 } }

    /// The statement with numbered placeholders.
    func text(of sql: SQL) -> String {
        let parts = sql.text.split(atByte: "?", keepingEmpty: true)
        var number = 0
        return zip(signature, parts.dropFirst()).reduce(into: parts.first ?? "") { text, next in
            if next.0 != 0 { number += 1 }
            text += (next.0 == 0 ? "NULL" : "$\(number)") + next.1
        }
    }

    func send(to handle: OpaquePointer?, statement name: String) -> Int32 {
        storage.withUnsafeBytes { storage in
            var next = storage.baseAddress?.assumingMemoryBound(to: CChar.self).successor()
            let starts = lengths.map { length in
                defer { next = next?.advanced(by: Int(length)) }
                return next
            }
            let binary = lengths.map { _ in Int32(1) }
            return name.withCString {
                PQsendQueryPrepared(handle, $0, Int32(clamping: lengths.count), starts, lengths, binary, 0)
            }
        }
    }

    private mutating func add(_ bytes: some Collection<UInt8>, as type: Oid) {
        signature.append(type)
        lengths.append(Int32(clamping: bytes.count))
        storage += bytes
    }
}

/// PostgreSQL's text cannot hold the byte 0. It is stored as 1 1, and the byte 1 as 1 2, which keeps the order.
enum PostgresText {
    static func escape(_ text: String) -> String {
        guard text.withBytes({ $0.contains { $0 < 2 } }) else { return text }
        return String(decoding: text.utf8.flatMap { $0 < 2 ? [1, $0 + 1] : [$0] }, as: UTF8.self)
    }

    static func unescape(_ stored: UnsafeRawBufferPointer) -> String {
        guard stored.contains(1) else { return String(decoding: stored, as: UTF8.self) }
        var rest = stored[...]
        var bytes = [UInt8]()
        while let byte = rest.popFirst() { bytes.append(byte == 1 ? (rest.popFirst() ?? 2) &- 1 : byte) }
        return String(decoding: bytes, as: UTF8.self)
    }
}

/// What one statement gave.
struct PostgresResult {
    var rows: [Row] = []
    var changeCount = 0
}

extension PostgresResult {
    init(_ result: OpaquePointer) {
        changeCount = PQcmdTuples(result).flatMap { Int(String(cString: $0)) } ?? 0
        guard PQntuples(result) > 0 else { return }
        let fields = 0..<PQnfields(result)
        let columns = fields.map { field in PQfname(result, field).map { String(cString: $0) } ?? "" }
        rows = (0..<PQntuples(result)).map { row in
            Row(columns: columns, values: fields.map { Self.value(in: result, row: row, field: $0) })
        }
    }

    private static func value(in result: OpaquePointer, row: Int32, field: Int32) -> SQLValue {
        guard PQgetisnull(result, row, field) == 0, let start = PQgetvalue(result, row, field) else { return .null }
        let bytes = UnsafeRawBufferPointer(start: start, count: Int(PQgetlength(result, row, field)))
        switch PQftype(result, field) {
        case TypeID.bool:
            return .integer(bytes.first == UInt8(ascii: "t") ? 1 : 0)
        case TypeID.bytea:
            var count = 0
            let plain = PQunescapeBytea(UnsafeRawPointer(start).assumingMemoryBound(to: UInt8.self), &count)
            defer { PQfreemem(plain) }
            return plain.map { .bytes(Array(UnsafeBufferPointer(start: $0, count: count))) } ?? .null
        case let type:
            let text = PostgresText.unescape(bytes)
            return (TypeID.integers.contains(type) ? Int64(text) : nil).map(SQLValue.integer) ?? .text(text)
        }
    }
}
