import LatchkeyCoding
import LatchkeyCore
import LatchkeyKit
import LatchkeyTesting
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

struct OtherSignInTests {
    let fake: FakeProvider
    let passkey = SoftwarePasskey()

    init() throws { fake = try FakeProvider() }

    private func enrol(_ link: String) async throws {
        let user = CreationOptions.User(id: [7], name: "ada", displayName: "Ada")
        let options = CreationOptions(rpID: nil, rpName: "Example", user: user, challenge: [9])
        fake.script("/webauthn/register/options", .json(JSON.Object(["state": "s", "publicKey": options])))
        fake.script("/webauthn/register", .json(JSON.Object(["id": "c1"]), status: 201))
        try await fake.client { $0.linkOrigin = URL(string: "https://go.example") }
            .enrolPasskey(Invitation(scanned: link), using: passkey)
    }

    @Test(arguments: [
        " https://id.example/go#secret\n", "https://go.example/go/app#secret", "https://id.example/go#se\n cret",
    ])
    func anInvitedPasskeySignsInNatively(link: String) async throws {
        try await enrol(link)
        let registration = try #require(fake.requests("/webauthn/register").first)
        #expect(registration.url.hasPrefix(fake.issuer) && registration.headers["Authorization"] == "Bearer secret")
        #expect(try await fake.client().signIn(using: .passkey(passkey)).subject == "ada")
        let answer = try #require(fake.requests("/challenge").last?.form)
        let assertion = try AuthenticationResponse(json: JSON(parsing: answer.require("webauthn_response").bytes))
        #expect(
            try ClientData(decoding: assertion.clientDataJSON).origin == fake.issuer && answer["auth_session"] == "s")
    }

    @Test(arguments: [
        ("https://evil.example/go#secret", "foreign_invitation"),
        ("https://id.example/go/other#secret", "foreign_invitation"),
        ("https://id.example/go", "invalid_invitation"), ("https://id.example/go#", "invalid_invitation"),
        ("https://id.example/#secret", "invalid_invitation"), ("http://id.example/go#secret", "invalid_invitation"),
    ])
    func aForeignOrBrokenLinkTouchesNoNetwork(link: String, expected: String) async {
        #expect(await failure { try await enrol(link) } == expected)
        #expect(fake.state.withLock { $0.requests.isEmpty })
    }

    @Test func redirectToWebGoesOnInTheBrowser() async throws {
        fake.script("/challenge", .error("redirect_to_web"), .error("redirect_to_web"), .error("access_denied"))
        let (client, withBrowser) = (
            try fake.client(), SignInMethod.passkey(passkey, fallback: ScriptedBrowser(transport: fake))
        )
        #expect(await failure { try await client.signIn(using: .passkey(passkey)) } == "browser_required")
        #expect(try await client.signIn(using: withBrowser).subject == "ada")
        #expect(await failure { try await client.signIn(using: withBrowser) } == "access_denied")
    }

    @Test func aRequestThatIsHandedToTheWebIsResumedWithItsSecrets() async throws {
        let handover = HTTPResponse.json(
            JSON.Object(["error": "redirect_to_web", "request_uri": "urn:x"]), status: 400)
        fake.script("/challenge", handover, handover, handover)
        let method = SignInMethod.passkey(passkey, fallback: ScriptedBrowser(transport: fake))
        #expect(try await fake.client().signIn(using: method).subject == "ada")
        #expect(fake.requests("/authorize").map(\.form.encoded) == ["client_id=app&request_uri=urn%3Ax"])
        fake.tampering.callback = { $0.replacing("state=", with: "state=x") }
        #expect(await failure { try await fake.client().signIn(using: method) } == "invalid_callback")
        #expect(await failure { try await fake.client().signIn(using: .passkey(passkey)) } == "browser_required")
    }

    @Test func theDeviceGrantPollsAsToldAndSurvivesALostReply() async throws {
        fake.script("/token", .error("authorization_pending"), .error("slow_down"), nil)
        let (start, shown) = (fake.clock.now, Locked(""))
        let account = try await fake.client().signIn(
            using: .deviceCode { prompt in shown.withLock { $0 = prompt.userCode } })
        #expect(account.subject == "ada" && shown.withLock { $0 } == "ABCD")
        #expect(fake.clock.now.timeIntervalSince(start) == 35)
    }

    @Test(arguments: [("authorization_pending", "expired_token"), ("access_denied", "access_denied")])
    func theDeviceGrantEnds(reply: String, expected: String) async throws {
        fake.tampering.reply = { $0.path == "/token" ? .error(reply) : $1 }
        #expect(await failure { try await fake.client().signIn(using: .deviceCode { _ in }) } == expected)
    }

    @Test func theSoftwarePasskeyHonoursListsAndTheOrigin() async throws {
        let (origin, user) = ("https://id.example.com", CreationOptions.User(id: [7], name: "ada", displayName: ""))
        var creation = CreationOptions(rpID: "example.com", rpName: "Example", user: user, challenge: [9])
        let id = try await passkey.createCredential(creation, origin: origin).credentialID
        #expect(
            await failure { try await passkey.createCredential(creation, origin: "https://notexample.com") }
                == "Refusal")
        creation.excludeCredentials = [CredentialDescriptor(id: id)]
        #expect(await failure { try await passkey.createCredential(creation, origin: origin) } == "Refusal")
        var request = RequestOptions(rpID: "example.com", challenge: [1])
        #expect(try await passkey.getAssertion(request, origin: origin).userHandle == [7])
        request.allowCredentials = [CredentialDescriptor(id: [0])]
        #expect(await failure { try await passkey.getAssertion(request, origin: origin) } == "Refusal")
    }
}
