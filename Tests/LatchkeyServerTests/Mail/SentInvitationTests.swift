import Testing

@testable import LatchkeyServer
@testable import LatchkeyStore

@Suite(.heavy) struct SentInvitationTests {
    private let server: TestServer
    private let ada: String

    init() async throws {
        server = try await TestServer(TestServer.mail)
        ada = try await server.addUser("ada", ["email": "ada@example.com"])
    }

    /// Every value in the database, as text.
    private func dump() async throws -> String {
        try await server.database.read { transaction in
            try Catalog.current.get().map { table in
                try transaction.connection.query("SELECT * FROM \(table.sql)").map { "\($0.values)" }.joined()
            }.joined()
        }
    }

    @Test func theLinkIsInTheMailAndNowhereElse() async throws {
        server.mailServer.goDown()
        let reply = await server.sendInvitation(to: ada)
        #expect(reply.status == 201 && reply["sent_to"]?.string == "ada@example.com")
        try await server.deliver()
        let whileWaiting = try await dump()
        #expect(whileWaiting.contains("ada@example.com"))

        server.mailServer.comeUp()
        let mail = try #require(await server.mail(after: 11).first)
        #expect(mail.recipient.text == "ada@example.com")
        let listed = await server.admin("GET", "/users/\(ada)/invitations").text
        for place in [reply.text, whileWaiting, server.log, listed] { #expect(!place.contains(mail.token)) }
        #expect(try await server.register(bearer: mail.token)["id"] != nil)
    }

    @Test func theHelpDeskSeesTheCodeAndTheUserTheLink() async throws {
        let desk = try await server.apiToken(.helpDesk).secret
        for body in [JSON.Object(), JSON.Object(["with_code": true]), JSON.Object(["send": JSON.null])] {
            #expect(await server.call("POST", "/admin/api/users/\(ada)/invitations", body, bearer: desk).status == 403)
        }
        #expect(await server.sendInvitation(to: ada, ["qr": true], as: desk).status == 400)
        let root = try await server.addUser("root", ["email": "root@example.com", "role": "auditor"])
        #expect(await server.sendInvitation(to: root, as: desk).status == 403)

        let reply = await server.sendInvitation(to: ada, ["with_code": true], as: desk)
        let members = try JSON.Object(parsing: reply.body).members.map(\.name)
        #expect(members.sorted() == ["code", "expires_at", "id", "invitation_id", "sent_to"])
        let mails = try await server.mail()
        let mail = try #require(mails.first)
        #expect(try mails.count == 1 && !mail.text.contains(reply.string("code")))
        #expect(await !server.isGood(mail.token), "the link needs the code")
    }

    @Test(arguments: ["cancelled", "used another", "expired", "moved", "disabled", "deleted", "maker ended"])
    func anInvitationThatHasEndedIsNotMailed(how: String) async throws {
        let maker = try await server.apiToken(.helpDesk)
        server.mailServer.goDown()
        #expect(await server.sendInvitation(to: ada, ["expires_in": 600], as: maker.secret).status == 201)
        try await server.deliver()
        switch how {
        case "cancelled": _ = await server.admin("DELETE", "/users/\(ada)/invitations")
        case "used another": _ = try await server.register(bearer: server.invite(ada))
        case "expired": server.clock.advance(seconds: 600)
        case "moved": _ = await server.admin("PATCH", "/users/" + ada, JSON.Object(["email": "new@example.com"]))
        case "disabled": _ = await server.admin("PATCH", "/users/" + ada, JSON.Object(["disabled": true]))
        case "deleted": _ = await server.admin("DELETE", "/users/" + ada)
        default: _ = await server.admin("DELETE", "/tokens/" + maker.id)
        }
        server.mailServer.comeUp()
        #expect(try await server.mail(after: 11).allSatisfy { $0.token.isEmpty })
        #expect(await server.admin("GET", "/mail")["waiting"]?.integer == 0)
    }

    @Test func aLinkGoesToNoAddressThatTheUserHasLost() async throws {
        #expect(await server.sendInvitation(to: ada).status == 201)
        // As no route does, which would also cancel the invitation.
        try await server.database.write { try $0.run("UPDATE users SET email = 'new@example.com'") }
        #expect(try await server.mail().isEmpty)
        #expect(await server.admin("GET", "/users/\(ada)/invitations").list("invitations").isEmpty)
    }

    @Test func aDelayedInvitationGetsItsWholeLifetimeAndStillEndsWithItsMaker() async throws {
        let maker = try await server.apiToken(.helpDesk)
        server.mailServer.goDown()
        _ = await server.sendInvitation(to: ada, ["expires_in": 3600], as: maker.secret)
        try await server.deliver()
        server.mailServer.comeUp()
        let mail = try #require(await server.mail(after: 3540).first)
        #expect(mail.text.contains("until 2027-01-15 09:59 UTC"))
        server.clock.advance(seconds: 3599)
        try await server.runJobs()
        #expect(await server.isGood(mail.token))
        _ = await server.admin("DELETE", "/tokens/" + maker.id)
        #expect(await !server.isGood(mail.token))
    }

    @Test func aPromptInvitationExpiresWhenItsMakerWasTold() async throws {
        _ = await server.sendInvitation(to: ada, ["expires_in": 3600])
        let mail = try #require(await server.mail(after: 5).first)
        server.clock.advance(seconds: 3594)
        #expect(await server.isGood(mail.token))
        server.clock.advance(seconds: 1)
        #expect(await !server.isGood(mail.token))
    }

    @Test func anOutageShowsOnEveryNodeAndARefusalIsNone() async throws {
        let other = try await TestServer(TestServer.mail, sharing: server)
        let start = server.now
        server.mailServer.goDown()
        _ = await server.sendInvitation(to: ada)
        try await server.deliver()
        try await server.deliver(after: 60)
        let during = await other.admin("GET", "/mail")
        #expect(during["failure"] == JSON.Object(["since": start, "reason": "it is down"]).json)
        #expect(during["waiting"]?.integer == 1 && during["oldest_waiting_at"]?.integer == start)
        #expect(await [other.metric("latchkey_mail_up"), other.metric("latchkey_mail_backlog")] == [0, 1])

        server.mailServer.answer { _ in .refused("550") }
        try await server.deliver(after: 60)
        let after = await other.admin("GET", "/mail")
        #expect(after["failure"] == nil && after["waiting"]?.integer == 0)
        #expect(after["last_refusal"]?["reason"]?.string == "550")
        #expect(await server.audit("invitation.cancelled").first?["details"]?["cause"]?.string == "undeliverable")
    }

    @Test func whatCannotBeSentIsRefusedWithItsCause() async throws {
        let addresses: [String?] = [
            nil, "a@b@example.com", "a\u{34F}da@example.com", "Ada <ada@example.com>", "a,b@c.d",
        ]
        for (number, address) in addresses.enumerated() {
            let user = try await server.addUser("user\(number)", ["email": address])
            #expect(await server.sendInvitation(to: user).error == "unusable_address")
            #expect(await server.admin("GET", "/users/\(user)/invitations").list("invitations").isEmpty)
        }
        #expect(await server.sendInvitation(to: ada, ["send": "sms"]).status == 400)
        #expect(await server.sendInvitation(to: ada, ["expires_in": Int64.max]).status == 400)
        #expect(await server.sendInvitation(to: ada, ["send": "webhook"]).error == "not_configured")
        #expect(try await TestServer(sharing: server).sendInvitation(to: ada).error == "not_configured")
        for _ in 0..<10 { #expect(await server.sendInvitation(to: ada).status == 201) }
        #expect(await server.sendInvitation(to: ada).status == 429)
    }

    @Test func onlyAWebhookThatNamesTheEventGetsALink() async throws {
        let receivers = OutsideService()
        let entries = ["all": #""*""#, "some": #""invitation.*", "invitation.send*""#, "own": #""invitation.send""#]
            .map { #"{"url": "https://\#($0).example/", "secret": "\#(TestServer.secret)", "events": [\#($1)]}"# }
        let node = try await TestServer(
            #""webhooks": [\#(entries.joined(separator: ","))]"#, sharing: server, outside: receivers)
        let desk = try await node.apiToken(.helpDesk).secret
        let reply = await node.sendInvitation(to: ada, ["send": "webhook", "with_code": true], as: desk)
        try await node.deliver()

        let own = receivers.accepted.filter { $0.url == "https://own.example/" }
        let data = try #require(JSON(parsing: own.first?.body ?? Data())["data"])
        let token = try PhoneLink(parsing: data["link"]?.string ?? "").token
        #expect(own.count == 1 && data["user"]?["email"]?.string == "ada@example.com")
        #expect(try token.bytes.sha256.hex == reply.string("id"))
        let bodies = receivers.accepted.map { String(decoding: $0.body, as: UTF8.self) }
        let code = try reply.string("code")
        #expect(bodies.count > 2 && bodies.count { $0.contains(token) } == 1 && !reply.text.contains(token))
        #expect(!bodies.contains { $0.contains(code) })
    }

    @Test(arguments: [
        (#""from": "id@example.com""#, "mail.url is missing"),
        (#""url": "smtp://m.example""#, "mail.from is missing"),
        (#""url": "https://m.example", "from": "id@example.com""#, "like smtp://"),
        (#""url": "smtp://m.example:465", "from": "id@example.com""#, "smtps"),
        (#""url": "smtp://id:hunter2@m.example", "from": "id@example.com""#, "no username or password"),
        (#""url": "smtp://m.example", "from": "id@example.com\r\nBcc: x""#, "one address"),
        (#""url": "smtp://m.example", "from": "id@example.com", "username": "id""#, "LATCHKEY_MAIL_PASSWORD"),
        (#""url": "smtp://m.example", "from": "id@example.com", "password": "hunter2""#, "is not known"),
    ])
    func aWrongSettingStopsTheStart(members: String, words: String) throws {
        let object = try JSON.Object(parsing: #"{"mail": {\#(members)}}"#.utf8)
        let error = try #require(throws: SettingsError.self) { try Settings(object) }
        #expect(error.description.contains(words) && !error.description.contains("hunter2"))
    }
}
