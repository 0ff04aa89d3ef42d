import LatchkeyCoding
import LatchkeyCore

/// A value that is kept as JSON in a `StateStore`.
protocol StoredRecord: Sendable {
    init()
    init(json: JSON.Object) throws
    /// Nil when there is nothing to keep.
    var json: JSON.Object? { get }
}

/// One versioned item of a `StateStore`. One that is newer or damaged is refused, and never overwritten.
struct StoredItem<Record: StoredRecord>: Sendable {
    private static var version: Int64 { 1 }

    let name: String
    let store: any StateStore

    func read() async throws -> Record {
        guard let bytes = try await store.read(name) else { return Record() }
        do {
            let json = try JSON.Object(parsing: bytes)
            guard try json.require("version", .integer) == Self.version else {
                throw MalformedInput("it was written by a newer version")
            }
            return try Record(json: json)
        } catch {
            throw UAFError(.unknown, "the stored item \(name) cannot be read: \(error)")
        }
    }

    /// Only for use inside `locked`.
    func write(_ record: Record) async throws {
        try await store.write(
            name, record.json.map { JSON.Object(["version": Self.version]).merging($0).json.serialized })
    }

    /// Runs `body` on the present record, while no other task or process can change it.
    func locked<Result: Sendable>(_ body: @Sendable (inout Record) async throws -> Result) async throws -> Result {
        try await store.withLock(name) {
            var record = try await read()
            return try await body(&record)
        }
    }

    func update(_ change: @Sendable (inout Record) async throws -> Void) async throws {
        try await locked { record in
            try await change(&record)
            try await write(record)
        }
    }
}
