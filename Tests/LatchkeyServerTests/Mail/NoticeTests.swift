import LatchkeyTesting
import Testing

@testable import LatchkeyServer
@testable import LatchkeyStore

@Suite(.heavy) struct NoticeTests {
    private let receiver = OutsideService()
    private let server: TestServer
    private let ada: Person

    init() async throws {
        let webhook = #""webhooks": [{"url": "https://hooks.example/", "secret": "\#(TestServer.secret)"}]"#
        server = try await TestServer(TestServer.mail + webhook, outside: receiver)
        ada = try await server.enrol("ada", ["email": "ada@example.com"])
        #expect(try await subjects() == ["A way to sign in was added"])
    }

    private func subjects(after seconds: Double = 0) async throws -> [String] {
        try await server.mail(after: seconds).map { $0.subject.replacing("Latchkey: ", with: "") }
    }

    private func set(_ status: String, _ path: String) async {
        #expect(await server.admin("PATCH", "/users/\(ada.id)/" + path, .status(status)).status == 204)
    }

    private func event(_ type: String) throws -> JSON? {
        try receiver.accepted.map { try JSON(parsing: $0.body) }.last { $0["type"]?.string == type }?["data"]
    }

    @Test func eachChangeIsOneMailAndOneEventThatNamesTheThing() async throws {
        let deviceID = try await server.phone(of: ada.id).deviceID
        let name = try await server.admin("GET", "/devices/" + deviceID).string("name")
        #expect(try await server.mail().map(\.items) == [["The passkey or device “\(name)” was added."]])
        await set("suspended", "devices/" + deviceID)
        #expect(try await server.mail().map(\.items) == [["The device “\(name)” was suspended."]])
        _ = await server.admin("DELETE", "/devices/" + deviceID)
        #expect(try await server.mail().map(\.items) == [["The device “\(name)” was revoked."]])
        for type in ["credential.added", "device.suspended", "device.revoked"] {
            #expect(try event(type)?["details"]?["name"]?.string == name)
            #expect(try event(type)?["user"]?["email"]?.string == "ada@example.com")
        }

        await set("suspended", "credentials/" + ada.credentialID)
        #expect(try await subjects() == ["A way to sign in was suspended"])
        _ = await server.admin("DELETE", "/users/\(ada.id)/credentials/" + ada.credentialID)
        #expect(try await subjects() == ["A way to sign in was revoked"])
        for type in ["credential.suspended", "credential.removed"] {
            #expect(try event(type)?["details"]?["name"]?.string?.isEmpty == false)
        }
    }

    @Test(arguments: [nil, DeliveryResult.refused("554"), .failed("451", notBefore: 0)])
    func aNameMakesNoLinkAndCannotHaveTheNoticeFilteredOut(answer: DeliveryResult?) async throws {
        server.mailServer.answer { $0.text.contains("bad") ? answer ?? .delivered : .delivered }
        let path = "/users/\(ada.id)/credentials/" + ada.credentialID
        _ = await server.admin("PATCH", path, JSON.Object(["name": "https://bad.example", "status": "suspended"]))
        var items: [String] = []
        for _ in 0..<6 { try await items += server.mail(after: 3600).flatMap(\.items) }
        #expect(items == ["The passkey or key “\(answer == nil ? "https //bad example" : "…")” was suspended."])
    }

    @Test(arguments: ["jörg@example.com", "ada@müller.example", "अजय्@डाटा.example"])
    func anAddressInAnyScriptIsTold(address: String) async throws {
        _ = try await server.enrol("other", ["email": address])
        #expect(try await server.mail().map(\.recipient.text) == [address])
    }

    @Test func aSignInSendsNothingAndItsEventHasNoAddress() async throws {
        _ = try await server.signIn(ada)
        #expect(try await server.mail().isEmpty)
        let data = try event("signin.succeeded")
        #expect(data?["user_id"]?.string == ada.id && data?["user"] == nil)
    }

    @Test func aRecoveryIsOneMail() async throws {
        let codes = try await server.makeCodes(as: server.holder(ada))
        _ = try await server.recover(ada.id, with: codes[0])
        let mails = try await server.mail()
        #expect(mails.map(\.items.count) == [2] && mails.first?.items.first == "One of your recovery codes was used.")
        #expect(mails.first?.subject == "Latchkey: A recovery code was used")
    }

    @Test func theKeysOfOnePhoneAreOneLine() async throws {
        let context = ActionContext(now: server.now)
        try await server.database.write { [id = ada.id] transaction in
            for key in ["a", "b"] {
                try context.audit(
                    .credentialAdded, user: id, ["credential_id": key, "device_id": "d", "name": "Pixel"],
                    in: transaction)
            }
        }
        #expect(try await server.mail().map(\.items) == [["The passkey or device “Pixel” was added."]])
    }

    @Test func aChangeOfAddressGoesToBothAndDivertsNoEarlierNotice() async throws {
        _ = try await server.register(bearer: server.invite(ada.id))
        _ = await server.admin("PATCH", "/users/" + ada.id, JSON.Object(["email": "new@example.com"]))
        let mails = try await server.mail().sorted { $0.recipient.text < $1.recipient.text }
        #expect(mails.map(\.recipient.text) == ["ada@example.com", "new@example.com"])
        #expect(mails.map(\.items.count) == [2, 1])
        #expect(mails.first?.text.contains("new@example.com") == false, "the old address may be a stranger's")
    }

    @Test func deletingTheAccountMutesNothing() async throws {
        _ = try await server.register(bearer: server.invite(ada.id))
        #expect(await server.admin("DELETE", "/users/" + ada.id).status == 204)
        #expect(try await server.mail().map(\.items.count) == [3])
    }

    @Test func aRestoreKeepsANoticeAndDropsAnInvitation() async throws {
        await set("suspended", "credentials/" + ada.credentialID)
        #expect(await server.sendInvitation(to: ada.id).status == 201)
        let backup = try await server.backUp()
        let restored = try await server.restored(from: backup, settings: TestServer.mail)
        let mails = try await restored.mail()
        #expect(mails.map(\.subject) == ["Latchkey: A way to sign in was suspended"])
    }

    @Test func pastTheQuotaChangesGatherAndNoneIsLost() async throws {
        var count = 0
        for _ in 0..<70 {
            await set("suspended", "credentials/" + ada.credentialID)
            await set("active", "credentials/" + ada.credentialID)
            count += try await server.mail(after: 1).count
        }
        #expect(count == 9)
        let held = try await server.mail(after: 3600)
        #expect(held.map(\.items.count) == [50] && held.first?.text.contains("not listed here: 11") == true)
    }

    @Test func aStrangersAccountsCannotFloodAnAddress() async throws {
        let add = { (user: User) in
            let context = ActionContext(now: server.now, address: "192.0.2.1")
            try await server.database.write { transaction in
                _ = try transaction.insert(user)
                try context.audit(.credentialAdded, user: user.id, ["name": "Key"], in: transaction)
            }
            return try await server.mail(after: 1).count
        }
        var counts = (atEnrolment: 0, later: 0)
        for number in 0..<12 {
            let user = try User(
                username: "u\(number)", email: "victim@example.com", origin: "https://login.example", at: server.now)
            counts.atEnrolment += try await add(user)
            counts.later += try await add(user)
        }
        #expect(counts == (0, 5))
        #expect(try await server.mail(after: 86400).map(\.items.count) == [7])
    }

    @Test func oneActorsManyChangesHoldUpNobodyElse() async throws {
        try await server.addUsers(0..<130)
        let context = ActionContext(now: server.now)
        try await server.database.write { transaction in
            for number in 0..<130 {
                let user = try transaction.user(usernameKey: UsernameKey("user\(number)"))
                try context.audit(.deviceSuspended, user: user?.id, ["name": "Pixel"], in: transaction)
            }
        }
        await set("suspended", "credentials/" + ada.credentialID)
        let backlogs = try await server.database.read { transaction in
            try [QueuedMail.Lane.prompt, .bulk].map { try transaction.backlog(of: $0.destination) }
        }
        #expect(backlogs == [101, 30])
        #expect(try await server.mail().count == 131)
    }

    @Test func aUsersLocaleChoosesTheLanguage() async throws {
        _ = try await server.enrol("bea", ["email": "bea@example.com", "attributes": JSON.Object(["locale": "de_AT"])])
        #expect(try await subjects() == ["Eine Anmeldemöglichkeit wurde hinzugefügt"])
    }

    @Test func withoutAMailServerNothingIsQueued() async throws {
        let restarted = try await TestServer(sharing: server)
        _ = try await restarted.register(bearer: restarted.invite(ada.id))
        let status = await restarted.admin("GET", "/mail")
        #expect(status["configured"]?.bool == false && status["waiting"]?.integer == 0)
    }
}
