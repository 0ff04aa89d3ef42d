import LatchkeyTesting
import Testing

@Suite(.heavy) struct EnrolmentTests {
    let server: TestServer

    init() async throws {
        server = try await TestServer(#""open_signup": true"#)
    }

    func options(_ bearer: String?, headers: HTTPHeaders = [:]) async -> HTTPResponse {
        await server.call("POST", "/webauthn/register/options", JSON.Object(), bearer: bearer, headers: headers)
    }

    @Test func anInvitationIsSpentOnlyByTheRegistrationThatSucceeds() async throws {
        let token = try await server.invite(server.addUser())
        let unverified = SoftwarePasskey()
        unverified.verifiesUser = false
        #expect(try await server.register(unverified, bearer: token)["reason"]?.string == "user-not-verified")
        let bodies = try await race { try await server.registration(SoftwarePasskey(), bearer: token) }
        let remaining = Locked(bodies)
        let statuses = try await race {
            await server.call("POST", "/webauthn/register", remaining.withLock { $0.removeLast() }, bearer: token)
                .status
        }
        #expect(statuses.sorted().prefix(2) == [201, 401])
        #expect(await options(token)["reason"]?.string == "used")
    }

    @Test func anInvitationCanExpireOrBeCancelled() async throws {
        let id = try await server.addUser()
        let old = try await server.invite(id)
        server.clock.advance(seconds: 86400)
        #expect(await options(old)["reason"]?.string == "expired")
        let cancelled = try await server.invite(id)
        _ = await server.admin("DELETE", "/users/\(id)/invitations")
        #expect(await [options(cancelled).status, options("made-up").status, options(nil).status] == [401, 401, 401])
    }

    @Test func aStateBelongsToTheAuthorityThatAskedForIt() async throws {
        let (ada, bob) = try await (server.addUser("ada"), server.addUser("bob"))
        let body = try await server.registration(SoftwarePasskey(), bearer: server.invite(ada))
        for other in try await [server.invite(bob), server.invite(ada)] {
            #expect(await server.call("POST", "/webauthn/register", body, bearer: other).error == "expired_state")
        }
    }

    @Test func nobodyCanRegisterAnothersCredentialID() async throws {
        let ada = try await server.enrol()
        let token = try await server.invite(server.addUser("mallory"))
        var body = try await server.registration(SoftwarePasskey(), bearer: token)
        var response = try RegistrationResponse(json: body["credential"] ?? .null)
        var data = try AuthenticatorData(decoding: CBOR(decoding: response.attestationObject)["authData"]?.bytes ?? [])
        response.credentialID = try [UInt8](base64URL: ada.credentialID)
        data.credential?.id = response.credentialID
        response.attestationObject =
            (["fmt": "none", "attStmt": .map([:]), "authData": .bytes(data.encoded)] as CBOR).encoded
        body["credential"] = response.json
        #expect(await server.call("POST", "/webauthn/register", body, bearer: token).error == "credential_exists")
        #expect(try await server.signIn(ada).claims("id_token")["sub"]?.string == ada.id)
    }

    @Test func aRecentSignInWithTheAccountScopeMayAddAPasskey() async throws {
        let ada = try await server.enrol()
        #expect(try await options(server.signIn(ada).string("access_token")).error == "insufficient_scope")
        let tokens = try await server.signIn(ada, ["scope": "account offline_access"])
        let token = try tokens.string("access_token")
        #expect(
            await options(token)["publicKey"]?["excludeCredentials"]?.array?.map { $0["id"]?.string } == [
                ada.credentialID
            ])
        let body = try await server.registration(SoftwarePasskey(), bearer: token)
        #expect(await server.call("POST", "/webauthn/register", body, bearer: token).status == 201)
        #expect(await server.call("POST", "/webauthn/register", body, bearer: token).error == "expired_state")
        server.clock.advance(seconds: 301)
        let stale = try await options(server.refresh(tokens.string("refresh_token")).string("access_token"))
        #expect(
            stale.error == "insufficient_user_authentication"
                && stale.headers["WWW-Authenticate"]?.contains(#"max_age="300""#) == true)
    }

    @Test func onlyAFirstPartyClientGetsTheAccountScope() async {
        #expect(
            await TestBrowser(server).authorize([
                "client_id": "other", "redirect_uri": "org.example.other:/done", "scope": "account",
            ]).error == "invalid_scope")
    }

    @Test func theCookieCountsOnlyFromOurOwnPages() async throws {
        let browser = TestBrowser(server)
        try await browser.signIn(server.enrol())
        let cookie = browser.headers["Cookie"] ?? ""
        for headers: HTTPHeaders in [["Cookie": cookie], ["Cookie": cookie, "Origin": "https://evil.example"]] {
            #expect(await options(nil, headers: headers).status == 403)
        }
        #expect(await options(nil, headers: ["Cookie": "\(cookie); \(cookie)", "Origin": server.issuer]).status == 401)
        #expect(try await server.register(bearer: nil, headers: browser.headers).status == 201)
    }

    @Test func signUpStoresNothingUntilThereIsAPasskeyAndRevealsNoName() async throws {
        _ = try await server.addUser("ada")
        let token = try await server.call("POST", "/signup", JSON.Object(["name": "Ada"])).string("token")
        #expect(await server.admin("GET", "/users")["users"]?.array?.count == 1)
        #expect(
            try await [server.register(bearer: token).status, server.register(bearer: token).status] == [201, 401])
        let user = await server.admin("GET", "/users?prefix=ada-")["users"]?.array?.first
        #expect(user?["display_name"]?.string == "Ada" && user?["origin"]?.string == "signup")
    }

    @Test func signUpIsOffByDefault() async throws {
        let token = try await server.call("POST", "/signup", JSON.Object(["name": "Ada"])).string("token")
        let closed = try await TestServer(sharing: server)
        #expect(await closed.call("POST", "/signup", JSON.Object(["name": "Ada"])).error == "signup_disabled")
        #expect(await closed.call("POST", "/webauthn/register/options", bearer: token).status == 401)
    }
}
