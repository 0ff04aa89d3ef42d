import LatchkeyCoding
import LatchkeyCore
import LatchkeyKit
import LatchkeyTesting
import LatchkeyUAF
import TestSupport
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

@Suite(.heavy) struct LogEventTests {
    /// Every run of token characters that is too long to be a word of the protocols.
    private static func secrets(in texts: [String]) -> Set<String> {
        let runs = texts.flatMap { $0.split { !$0.isLetter && !$0.isNumber && $0 != "-" && $0 != "_" } }
        return Set(runs.filter { $0.count >= 16 && $0.contains { $0.isNumber || $0.isUppercase } }.map(String.init))
    }

    @Test func wholeFlowsLeaveNoSecretInTheLog() async throws {
        let (server, root) = try await AppOnPhone.attestingServer()
        let (phone, wire) = (AppOnPhone(server, attestingUnder: root), Locked<[String]>([]))
        phone.handset.network.withLock {
            $0 = { request, server in
                let reply = await server.send(request)
                let headers = (request.headers.fields + reply.headers.fields).map(\.value)
                let bodies = [request.body, reply.body].map { String(decoding: $0, as: UTF8.self) }
                wire.withLock { $0 += [request.url] + headers + bodies }
                return reply
            }
        }
        var app = try phone.launch()
        var policy = SecretPolicy.pin
        policy.rounds = 1
        app.key = .secret(policy, UAFPrompts())
        app.key.prompts.secret = { _ in AppOnPhone.pin }
        let link = try await server.link(for: server.addUser())
        try await app.phone.open(link).enrol()
        let account = try await app.signIn()
        try await app.phone.open(id: server.askHandset("Pay Grace")).approve()
        _ = try await account.approvals()
        let codes = try await account.makeRecoveryCodes()
        let invitation = try await app.client.recover(code: #require(codes.first))
        let newPhoneLink = try await account.inviteNewPhone().absoluteString
        _ = try await app.refresh()
        _ = try await account.send(HTTPRequest(url: "\(server.issuer)/reset/hunter/\(AppOnPhone.pin)?code=\(codes[1])"))
        await #expect(throws: LatchkeyError.self) { try await app.phone.open(link) }
        await #expect(throws: LatchkeyError.self) { try await app.client.recover(code: "wrongcode") }
        app.key.prompts.secret = { _ in throw LatchkeyError(.refused, "the app's own text, with \(AppOnPhone.pin)") }
        await #expect(throws: (any Error).self) { try await app.signIn() }
        try await account.signOut()

        let events = phone.events.withLock { $0 }
        var log = events.map(\.description).joined(separator: "\n")
        for event in events { dump([event.method, event.route, event.cause], to: &log) }
        let encoded = try String(decoding: JSONEncoder().encode(invitation), as: UTF8.self)
        let seen = Self.secrets(in: wire.withLock { $0 } + [link, newPhoneLink, encoded])
        let named = codes + [AppOnPhone.pin, "hunter", "wrongcode", "Grace", "ada"]
        #expect(seen.count > 50)
        #expect((seen + named).filter { log.bytes.firstRange(of: $0.bytes) != nil } == [])
        #expect(Set(events.map(\.kind)) == [.reply, .signedIn, .signInFailed, .refreshed, .signedOut])
        #expect(log.contains("reply POST \(server.issuer)/token 200 ") && log.contains("/phone/open 4"))
        // Only the app's own route is hidden.
        #expect(events.compactMap(\.route).filter { $0.contains("*") } == [server.issuer + "/*/*/*"])
    }

    @Test(arguments: [("invalid_code", "invalid_code"), ("swordfish", nil), ("No such code", nil)])
    func aServersErrorIsLoggedOnlyIfItIsACodeOfItsOwn(error: String, expected: String?) async throws {
        let phone = try await AppOnPhone(TestServer())
        phone.handset.network.withLock { $0 = { _, _ in .json(JSON.Object(["error": error]), status: 400) } }
        await #expect(throws: LatchkeyError.self) { try await phone.launch().client.recover(code: "swordfish") }
        #expect(phone.events.withLock { $0.map(\.cause) } == [expected])
    }
}
