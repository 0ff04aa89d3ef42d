import LatchkeyCoding
import LatchkeyCrypto
import TestSupport
import Testing

@testable import LatchkeyStore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

enum Engine: Sendable {
    case sqlite, postgres

    /// Scripts/postgres.sh sets it.
    static let postgresURL = ProcessInfo.processInfo.environment["LATCHKEY_TEST_POSTGRES"]
    static let all: [Engine] = postgresURL == nil ? [.sqlite] : [.sqlite, .postgres]
}

extension Trait where Self == ConditionTrait {
    static var needsPostgres: Self { .enabled(if: Engine.postgresURL != nil, "run it through Scripts/postgres.sh") }
}

/// A place for one test's database: a file, or a schema.
struct Place: Sendable {
    let engine: Engine
    let folder: TemporaryFolder
    let schema = "test_" + Random.bytes(8).hex

    init(_ engine: Engine) throws {
        self.engine = engine
        folder = try TemporaryFolder()
    }

    var path: String { folder.path + "/latchkey.sqlite" }

    func open(use: DatabaseUse = .shared) throws -> any Database {
        guard engine == .postgres else { return try SQLiteDatabase(path: path) }
        return try PostgresDatabase(url: #require(Engine.postgresURL), schema: schema, use: use)
    }
}

/// A migrated database that holds the user `ada` and her credential `key`.
struct Store: Sendable {
    static let now: Int64 = 1_800_000_000
    static let signIn = Authentication(
        userID: "ada", credentialID: "key", methods: [.proofOfPossession], strength: .phishingResistant, time: now)

    let place: Place
    let database: any Database

    init(_ engine: Engine) async throws {
        place = try Place(engine)
        database = try place.open()
        try await database.migrate()
        try await write { _ = try $0.insert(User.named("ada")) && $0.insert(Credential.named("key")) }
    }

    func read<Value: Sendable>(_ body: @escaping Work<Value>) async throws -> Value {
        try await database.read(body)
    }

    @discardableResult
    func write<Value: Sendable>(_ body: @escaping Work<Value>) async throws -> Value {
        try await database.write(body)
    }

    func counts(_ tables: SQL...) async throws -> [Int64] {
        try await read { try tables.map($0.count) }
    }
}

struct Refused: Error {}

extension User {
    static func named(_ name: String) -> User {
        User(id: name, username: name, usernameKey: UsernameKey(stored: name), origin: "admin", createdAt: Store.now)
    }
}

extension Credential {
    static func named(_ id: String) -> Credential {
        Credential(
            id: id, userID: "ada", name: "Key", publicKey: [0, 92, 255], details: .passkey(PasskeyDetails()),
            createdAt: Store.now)
    }
}

extension Grant {
    static func named(_ id: String, expiresAt: Int64 = Store.now + 60) -> Grant {
        Grant(
            id: id, binding: SenderBinding(clientID: "app"),
            permissions: Permissions(scopes: ["openid", "email"], resources: []), authentication: Store.signIn,
            createdAt: Store.now, expiresAt: expiresAt)
    }
}

extension AuditRecord {
    static func named(_ event: String, at time: Int64 = Store.now, user: String? = nil) -> AuditRecord {
        AuditRecord(time: time, event: event, userID: user, clientID: nil, address: nil, details: JSON.Object(["n": 1]))
    }
}

func atOnce<Value: Sendable>(_ count: Int, _ body: @escaping @Sendable (Int) async throws -> Value) async throws
    -> [Value]
{
    try await withThrowingTaskGroup(of: Value.self) { group in
        for index in 0..<count { group.addTask { try await body(index) } }
        return try await group.reduce(into: []) { $0.append($1) }
    }
}

/// The error of the store that `body` throws, if any.
func fault(_ body: () async throws -> Void) async throws -> StoreError? {
    do {
        try await body()
        return nil
    } catch let error as StoreError {
        return error
    }
}
