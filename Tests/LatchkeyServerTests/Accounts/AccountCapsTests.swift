import LatchkeyTesting
import Testing

@testable import LatchkeyIdentity
@testable import LatchkeyServer
@testable import LatchkeyStore

@Suite(.heavy) struct AccountCapsTests {
    private let server: TestServer
    private let ada: Person

    init() async throws {
        server = try await TestServer()
        ada = try await server.enrol()
    }

    /// Gives her so many rows, all used later than anything that she has.
    private func pileUp(_ table: String, count: Int64) async throws {
        let numbers: SQL =
            "(WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < \(count)) SELECT n FROM up) AS up"
        let signIn = Authentication(
            userID: ada.id, credentialID: ada.credentialID, methods: [], strength: .phishingResistant, time: server.now)
        let later = server.now + 600
        let statements: [String: [SQL]] = [
            "grants": [
                """
                INSERT INTO grants (id, user_id, credential_id, client_id, scope, resources, authentication, refresh_serial,
                    rotated_at, created_at, last_used_at, expires_at)
                SELECT 'flood' || n, \(ada.id), \(ada.credentialID), 'other', '', '', \(signIn), 0, 0, 0, \(later), \(later)
                FROM \(numbers)
                """
            ],
            "sessions": [
                """
                INSERT INTO sessions (id, user_id, credential_id, authentication, expires_at)
                SELECT 'flood' || n, \(ada.id), \(ada.credentialID), \(signIn), \(later) FROM \(numbers)
                """
            ],
            "device_users": [
                """
                INSERT INTO devices (id, key_thumbprint, platform, name, created_at, last_seen_at)
                SELECT 'flood' || n, 'flood' || n, 'ios', 'Phone', 0, n FROM \(numbers)
                """,
                "INSERT INTO device_users (device_id, user_id, active, tied_at) SELECT id, \(ada.id), 1, 0 FROM devices",
            ],
        ]
        try await server.database.write { for statement in statements[table] ?? [] { try $0.run(statement) } }
    }

    private func count(_ table: String) async throws -> Int64 {
        let rows: SQL = table == "device_users" ? "device_users WHERE active = 1" : SQL(name: table)
        return try await server.database.read { try $0.count(rows) }
    }

    @Test(arguments: [("grants", 1000), ("sessions", 1000), ("device_users", 100)] as [(String, Int64)], [0, 1, 601])
    func theSweepBringsAnAccountDownToEachCap(pile: (table: String, cap: Int64), surplus: Int64) async throws {
        try await pileUp(pile.table, count: pile.cap + surplus)
        try await server.server.maintainOnce()
        #expect(try await count(pile.table) == pile.cap)
        #expect(await server.audit("user.capped").isEmpty == (surplus == 0))
        #expect(await server.timesReached(.accountCaps) == (surplus == 0 ? 0 : 1))
    }

    /// One sign-in in sixteen looks, so 400 fail to about once in 10^11 runs.
    @Test(arguments: ["grants", "sessions"]) func signingInKeepsTheCapAndIsNeverRefused(table: String) async throws {
        let phone = try await server.signIn(ada, ["scope": "offline_access"]).string("refresh_token")
        try await pileUp(table, count: 1200)
        for _ in 0..<400 where try await count(table) > 1001 {
            server.clock.advance(seconds: 1)
            if table == "grants" {
                #expect(try await server.signIn(ada).status == 200)
            } else {
                try await TestBrowser(server).signIn(ada)
            }
        }
        #expect(try await count(table) == 1001)
        #expect(try await server.refresh(phone).status == 200)
    }

    @Test func anAccountFarPastItsCapsIsTakenDownInBatchesBeforeItIsDeleted() async throws {
        try await pileUp("grants", count: 2200)
        #expect(await server.admin("DELETE", "/users/" + ada.id).status == 204)
        #expect(await server.audit("user.capped").map { $0["details"]?["grants"]?.integer } == [200, 500, 500])
        #expect(try await count("grants") == 0)
    }

    @Test func aRefusedChangeEndsNoSignIn() async throws {
        try await pileUp("grants", count: 1016)
        #expect(await server.admin("PATCH", "/users/" + ada.id, JSON.Object(["username": ""])).status == 400)
        #expect(try await count("grants") == 1016)
    }

    @Test func aDeviceThatHasGivenWayIsStillListedAndCanBeRevoked() async throws {
        try await pileUp("device_users", count: 101)
        try await server.server.maintainOnce()
        let path = "/users/\(ada.id)/devices"
        #expect(await server.admin("GET", path).ids(in: "devices").contains("flood1"))
        #expect(await server.admin("DELETE", path + "/flood1").status == 204)
    }

    @Test func aResetLeavesNothingListedAsRetired() async throws {
        try await pileUp("device_users", count: 101)
        try await server.server.maintainOnce()
        _ = try await server.addPasskey(for: ada.id, under: server.holder(ada))
        #expect(await server.admin("POST", "/users/\(ada.id)/reset").status == 200)
        for name in ["devices", "grants"] {
            #expect(await server.admin("GET", "/users/\(ada.id)/\(name)").list(name).isEmpty)
        }
        #expect(await server.admin("GET", "/users/\(ada.id)/credentials").list("retired").isEmpty)
    }

    @Test func devicesThatNobodyHasClaimedAreSweptFromEveryPage() async throws {
        try await pileUp("device_users", count: 1200)
        try await server.database.write { try $0.run("DELETE FROM device_users WHERE device_id NOT LIKE '%99'") }
        try await server.server.maintainOnce()
        #expect(try await count("devices") == 12)
    }
}
