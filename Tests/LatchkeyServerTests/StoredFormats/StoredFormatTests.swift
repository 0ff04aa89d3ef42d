import LatchkeyTesting
import TestSupport
import Testing

@testable import LatchkeyServer

/// The upgrade test: what any version has stored still lets its user sign in, refresh, approve and recover.
@Suite(.heavy) struct StoredFormatTests {
    enum Source {
        /// On PostgreSQL it is moved there first.
        case sqlite
        case postgres
        case backup
    }

    private static let environment = ProcessInfo.processInfo.environment
    private static let postgresURL = environment["LATCHKEY_TEST_POSTGRES"]
    private static let sources: [Source] = postgresURL == nil ? [.sqlite, .backup] : [.sqlite, .postgres, .backup]

    @Test(arguments: Fixture.versions, sources)
    func whatEachVersionStoredOpens(version: String, source: Source) async throws {
        try await Upgrade(of: Fixture.kept + "/" + version, from: source).check(isFirstRelease: version == "1.0.0")
    }

    /// On its own, since the first sign-in replaces the stored counter, and a copy suspends the passkey.
    @Test(arguments: Fixture.versions, sources)
    func aStoredCounterStillCatchesACopiedPasskey(version: String, source: Source) async throws {
        let upgrade = try await Upgrade(of: Fixture.kept + "/" + version, from: source)
        #expect(try await upgrade.passkey(signCount: 5).signIn(to: upgrade.server).outcome == "400 access_denied")
    }

    /// `make fixtures` runs this with the name to keep the folder under.
    @Test(.disabled(if: postgresURL != nil, "a fixture is made on SQLite"))
    func whatThisVersionStoresOpens() async throws {
        let made = try await Fixture.make()
        try await Upgrade(of: made.folder.path, from: .sqlite).check(isFirstRelease: false)
        guard let version = Self.environment["LATCHKEY_FIXTURE"] else { return }
        try #require(Fixture.isVersion(version), "a fixture's name is a version, or unreleased")
        try #require(
            version == Fixture.unreleased || !Fixture.versions.contains(version), "a release's fixture never changes")
        try? FileManager.default.removeItem(atPath: Fixture.kept + "/" + Fixture.unreleased)
        try Fixture.copy(from: made.folder.path, to: Fixture.kept + "/" + version)
    }

    @Test func theNewestSchemaHasAFixture() async throws {
        var pending: [Int] = []
        for version in Fixture.versions {
            let folder = try TemporaryFolder()
            try Fixture.copy(from: Fixture.kept + "/" + version, to: folder.path)
            let database = try SQLiteDatabase(path: folder.path + "/latchkey.sqlite")
            pending.append(try await database.read { try $0.pendingMigrationCount() })
            await database.close()
            withExtendedLifetime(folder) {}
        }
        #expect(pending.contains(0), "run make fixtures")
    }

    /// This version's server on a copy of a fixture, half a minute after that was made.
    private struct Upgrade {
        let server: TestServer
        private let fixture: Fixture
        private let facts: JSON.Object
        private let ada: String
        private let isRestored: Bool

        init(of path: String, from source: Source) async throws {
            fixture = try Fixture(folder: TemporaryFolder())
            try Fixture.copy(from: path, to: fixture.folder.path)
            facts = try JSON.Object(parsing: fixture.text("facts.json").utf8)
            ada = try facts.require("user_id", .string)
            isRestored = source == .backup
            let madeAt = try facts.require("time", .integer)
            try await Self.install(fixture, from: source, at: madeAt)
            server = try await fixture.start()
            server.clock.advance(seconds: Double(madeAt - server.now + 30))
        }

        private static func install(_ fixture: Fixture, from source: Source, at now: Int64) async throws {
            let file = fixture.path("latchkey.sqlite")
            var restoration = try Restoration(of: fixture.backup(), at: now)
            (restoration.overwrites, restoration.keepsSignIns, restoration.keepsRecoveryCodes) = (true, true, true)
            guard let postgresURL else {
                if source == .backup { _ = try restoration.run(intoSQLiteAt: file) }
                return
            }
            let database = try TestServer.openDatabase(in: fixture.folder)
            switch source {
            case .sqlite: _ = try await database.adopt(sqliteAt: file, overwriting: false) { _ in }
            case .postgres:
                try await PostgresDump(path: fixture.path("postgres.sql"))
                    .load(into: postgresURL, schema: TestServer.schema(for: fixture.folder))
            case .backup: _ = try await restoration.run(into: database)
            }
            await database.close()
        }

        private func fact(_ name: String) throws -> String { try facts.require(name, .string) }

        func passkey(signCount: UInt32) throws -> KeptPasskey {
            try KeptPasskey(key: PrivateKey(pkcs8: facts.require("passkey", .bytes)), userID: ada, signCount: signCount)
        }

        /// Version 1.0.0 had no API tokens, groups, fields or counted PINs.
        func check(isFirstRelease: Bool) async throws {
            try await checkAuditTrail(isFirstRelease: isFirstRelease)
            try await checkWhatIsInHand()
            try await checkRefreshToken()
            try await checkReceipt(fields: isFirstRelease ? [] : TestServer.fields)
            if !isFirstRelease { try await checkAPITokens() }

            // By now the phones' access tokens and attestations have expired, and only their keys can get new ones.
            server.clock.advance(seconds: 86400)
            let attemptsLeft = try isFirstRelease ? 5 : Int(facts.require("pin_attempts_left", .integer))
            fixture.keypad.script.withLock { $0 = [Fixture.Keypad.wrongPIN] }
            for kind in Fixture.Phone.allCases { try await check(kind) }
            #expect(fixture.keypad.attemptsShown.withLock { $0 } == [attemptsLeft, attemptsLeft - 1, 5])
            try await checkRecovery()
        }

        private func checkAuditTrail(isFirstRelease: Bool) async throws {
            let records = await server.signInRecords()
            #expect(!records.isEmpty && records.allSatisfy { $0.contains(ada) })
            if !isFirstRelease { #expect(try records == facts.require("sign_in_records", .list(of: .string))) }
        }

        /// What was good is still good, and what was spent is still spent. A restore voids codes, invitations and access
        /// tokens.
        private func checkWhatIsInHand() async throws {
            let (badGrant, badToken) = ("400 invalid_grant", "401 invalid_token")
            let replies: [(String, HTTPResponse, String)] = try await [
                ("the passkey", passkey(signCount: 6).signIn(to: server), "204 with a cookie"),
                ("the cookie", server.get("/account/api/grants", headers: ["Cookie": fact("cookie")]), "200"),
                (
                    "the access token", server.call("GET", "/userinfo", bearer: fact("access_token")),
                    isRestored ? badToken : "200"
                ),
                ("a revoked refresh token", server.refresh(fact("revoked_refresh_token")), badGrant),
                ("the code", server.redeem(fact("code")), isRestored ? badGrant : "200"),
                ("a used code", server.redeem(fact("used_code")), badGrant),
                (
                    "the invitation", server.call("GET", "/invitation", bearer: fact("invitation")),
                    isRestored ? badToken : "200"
                ),
                ("a used invitation", server.call("GET", "/invitation", bearer: fact("used_invitation")), badToken),
            ]
            #expect(replies.filter { $1.outcome != $2 }.map { "\($0.0): \($0.1.outcome)" } == [])
            #expect(await server.admin("GET", "/users?username=ADA")["users"]?.array?.first?["id"] == ada.json)
        }

        private func checkRefreshToken() async throws {
            let refreshed = try await server.refresh(fact("refresh_token"))
            let again = try await server.refresh(refreshed.string("refresh_token"))
            #expect(try await server.call("GET", "/userinfo", bearer: again.string("access_token"))["sub"] == ada.json)
        }

        /// The receipt in hand verifies, and the stored approval gives another, which it does only if its MAC is right.
        private func checkReceipt(fields: [ApprovalField]) async throws {
            let kept = try await server.verified(fact("receipt"))
            let again = try await server.verified(server.status(kept.requestID).string("approval_receipt"))
            for receipt in [kept, again] {
                #expect(receipt.subject == ada && receipt.text == TestServer.payment && receipt.fields == fields)
                #expect(receipt.shownBy == .app && receipt.approvedAt == kept.approvedAt)
            }
        }

        private func checkAPITokens() async throws {
            let path = "/admin/api/users/" + ada
            #expect(try await server.call("GET", path, bearer: fact("api_token"))["groups"] == ["staff"].json)
            #expect(try await server.call("DELETE", path, bearer: fact("api_token")).status == 403)
            #expect(try await server.call("GET", path, bearer: fact("ended_api_token")).status == 401)
        }

        private func check(_ kind: Fixture.Phone) async throws {
            let (client, phone, key) = try await fixture.app(on: kind, of: server)
            let deviceID = try fact(kind.rawValue)
            // This takes the app's stored refresh token, and the key that it is bound to.
            let remembered = try await client.currentAccount()?.userInfo()["sub"]?.string
            let status = try await phone.start()
            let signedIn = try await client.signIn(using: .deviceKey(key)).subject
            #expect([remembered, signedIn, status.deviceID] == [ada, ada, deviceID], "\(kind)")
            // A PIN that the phone used to check has moved to the server with that sign-in.
            let counted = await server.admin("GET", "/users/\(ada)/credentials").list("credentials")
                .contains { $0["device_id"] == deviceID.json && $0["pin_attempts_left"]?.integer == 5 }
            #expect(counted == (kind == .iphone), "\(kind)")

            // The server decrypts the push address that it has kept, and the phone the push, each with its own stored key.
            let id = try await server.approval(["device_id": deviceID])
            try await server.server.maintainOnce()
            var pushed: String?
            for payload in fixture.relay.payloads.withLock({ $0 })
            where try await client.readPush(payload)?.offerID == id {
                pushed = payload
            }
            try await phone.open(#require(pushed, "\(kind)")).approve()
            let reply = await server.poll(id)
            #expect(try reply.claims("approval_receipt")["device_id"] == deviceID.json)
            #expect(try await server.verified(reply.string("approval_receipt")).subject == ada)
        }

        /// The code gives a new passkey that signs in, and is spent by that.
        private func checkRecovery() async throws {
            let code = try JSON.Object(["code": fact("recovery_code")])
            let key = try PrivateKey(generating: .p256)
            try await KeptPasskey(key: key, userID: ada, signCount: 0)
                .register(on: server, invitation: server.call("POST", "/recovery", code).string("token"))
            let signedIn = try await KeptPasskey(key: key, userID: ada, signCount: 1).signIn(to: server)
            #expect(signedIn.outcome == "204 with a cookie")
            #expect(await server.call("POST", "/recovery", code).error == "invalid_code")
        }
    }
}
