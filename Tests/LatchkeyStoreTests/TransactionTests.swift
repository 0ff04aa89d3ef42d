import Dispatch
import LatchkeyCoding
import TestTraits
import Testing

@testable import LatchkeyStore

@Suite(.heavy) struct TransactionTests {
    /// Sent together, so that on SQLite they share a commit and each has only its savepoint.
    @Test(arguments: Engine.all) func aThrowUndoesOnlyItsOwnWriteAndAfterCommitKeepsIt(engine: Engine) async throws {
        let store = try await Store(engine)
        let succeeded = try await atOnce(60) { index in
            do {
                try await store.write { transaction in
                    _ = try transaction.insert(User.named("u\(index)"))
                    if index % 3 == 1 { throw Refused() }
                    if index % 3 == 2 { throw AfterCommit(Refused()) }
                }
                return [index]
            } catch is Refused {
                return []
            }
        }
        #expect(succeeded.joined().sorted() == Array(stride(from: 0, to: 60, by: 3)))
        let kept = try await store.read { try $0.users(UserFilter(keyPrefix: "u"), limit: 100).map(\.id) }
        #expect(Set(kept) == Set((0..<60).filter { $0 % 3 != 1 }.map { "u\($0)" }))
    }

    /// On SQLite, what would undo so much goes from memory to a file.
    @Test(arguments: Engine.all) func aWriteOfMegabytesIsUndoneOrKeptWhole(engine: Engine) async throws {
        let store = try await Store(engine)
        let rename = { @Sendable (letter: String, transaction: Transaction) in
            try transaction.run("UPDATE credentials SET name = \(String(repeating: letter, count: 2 << 20))")
        }
        try await store.write { try rename("a", $0) }
        try await store.write { try rename("b", $0) }
        await #expect(throws: Refused.self) {
            try await store.write { transaction in
                if try rename("c", transaction) { throw Refused() }
            }
        }
        #expect(try await store.read { try $0.credential(id: "key").map { Set($0.name.utf8) } } == [0x62])
    }

    @Test(arguments: Engine.all) func readingThenWritingLosesNoUpdateAcrossNodes(engine: Engine) async throws {
        let store = try await Store(engine)
        let nodes = [store.database, try store.place.open()]
        let seen = try await atOnce(40) { index in
            try await nodes[index % 2].write { transaction in
                let number = Int(try transaction.property(.firstUserID) ?? "") ?? 0
                try transaction.setProperty(.firstUserID, to: String(number + 1))
                return number
            }
        }
        #expect(seen.sorted() == Array(0..<40))
    }

    /// Write skew: each changes another row, so row locks alone would let them all through.
    @Test(arguments: Engine.all) func aLimitCheckedInTheWriteHolds(engine: Engine) async throws {
        let store = try await Store(engine)
        _ = try await atOnce(32) { index in
            try await store.write {
                try $0.credentials(userID: "ada").count < 3 && $0.insert(Credential.named("k\(index)"))
            }
        }
        #expect(try await store.counts("credentials") == [3])
    }

    @Test(arguments: Engine.all) func aFailedStatementUndoesTheWriteAndQuotesNoValue(engine: Engine) async throws {
        let store = try await Store(engine)
        let error = try await fault {
            try await store.write { transaction in
                _ = try transaction.insert(User.named("bob"))
                try transaction.enqueue(
                    "INSERT INTO recovery_codes (code_hash, user_id) VALUES (\([1] as [UInt8]), \("hush"))")
            }
        }
        #expect(error?.code == .damaged && error?.description.contains("hush") == false)
        #expect(try await store.write { try $0.insert(User.named("bob")) })
    }

    @Test(arguments: Engine.all) func aReadCannotWriteAndAClosedDatabaseIsUnavailable(engine: Engine) async throws {
        let store = try await Store(engine)
        #expect(try await fault { _ = try await store.read { try $0.insert(User.named("bob")) } } != nil)
        await store.database.close()
        #expect(try await fault { _ = try await store.counts("users") }?.code == .unavailable)
    }

    /// No test can cut the power, and without this setting the others would still pass.
    @Test func sqliteFlushesEachCommit() async throws {
        #expect(
            try await Store(.sqlite).write { try $0.exists("SELECT 1 FROM pragma_synchronous WHERE synchronous = 2") })
    }

    @Test(arguments: Engine.all) func aReadSeesOneMoment(engine: Engine) async throws {
        let store = try await Store(engine)
        let counts = try await store.read { transaction in
            let (before, written) = (try transaction.count("users"), DispatchSemaphore(value: 0))
            Task {
                defer { written.signal() }
                try await store.write { _ = try $0.insert(User.named("bob")) }
            }
            written.wait()
            return [before, try transaction.count("users")]
        }
        #expect(try await counts + store.counts("users") == [1, 1, 2])
    }

    @Test(arguments: Engine.all) func valuesComeBackAsTheyWent(engine: Engine) async throws {
        let values: [SQLValue] = [
            .null, .integer(.min), .integer(.max), .text(""), .text("a\0b\u{1}\u{2}'?$1\\é😀"), .text("12"), .bytes([]),
            .bytes(Array(0...255)),
        ]
        let back = try await Store(engine).read { transaction in
            try values.map { try transaction.connection.query("SELECT \(SQL(value: $0)) AS it").first?.values.first }
        }
        #expect(back == values)
    }

    @Test(arguments: Engine.all) func statementsOfOneLengthAndEndingAreToldApart(engine: Engine) async throws {
        let answers = try await Store(engine).read { transaction in
            try [1, 2, 1].map { number -> Int64? in
                let query = SQL(trusted: "SELECT \(number) AS answer FROM users WHERE users.username = 'ada'")
                return try transaction.connection.query(query).first?["answer"]
            }
        }
        #expect(answers == [1, 2, 1])
    }

    @Test(arguments: Engine.all) func valuesOfEverySizeAreBoundSideBySide(engine: Engine) async throws {
        let store = try await Store(engine)
        for size in [0, 1, 15, 16, 300, 70_000] {
            let text = String(repeating: "é\0\u{1}", count: size)
            let values: [SQLValue] = [.text(text), .bytes([]), .integer(-1), .bytes(text.bytes), .text(""), .null]
            let query: SQL = "SELECT \(values.map(SQL.init(value:)).joined(by: ", "))"
            #expect(try await store.read { try $0.connection.query(query).first?.values } == values)
        }
    }

    @Test(arguments: Engine.all) func moreStatementsThanAreKeptPreparedStillRun(engine: Engine) async throws {
        let total = try await Store(engine).read { transaction in
            try (0..<600).map { try transaction.count("users WHERE \(SQL(trusted: String($0))) < \(Int64(550))") }
                .reduce(0, +)
        }
        #expect(total == 550)
    }
}
