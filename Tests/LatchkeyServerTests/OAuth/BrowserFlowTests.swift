import Testing

/// Consent, pushed requests, the device grant and logout: what passes through a signed-in browser.
@Suite(.heavy) struct BrowserFlowTests {
    static let poll: Form = ["grant_type": "urn:ietf:params:oauth:grant-type:device_code", "client_id": "app"]

    let server: TestServer
    let ada: Person
    let browser: TestBrowser

    init() async throws {
        server = try await TestServer(
            clients: #"{"client_id": "tv", "grant_types": ["urn:ietf:params:oauth:grant-type:device_code"]}"#)
        ada = try await server.enrol()
        browser = TestBrowser(server)
        try await browser.signIn(ada)
    }

    func push() async throws -> Form {
        let reply = await server.post(
            "/par", TestServer.request.with(["redirect_uri": "com.example.app:/done", "state": "pushed"]))
        #expect(reply.status == 201)
        return ["client_id": "app", "request_uri": try reply.string("request_uri")]
    }

    func startDevice() async throws -> (poll: Form, userCode: String) {
        let reply = await server.post("/device-authorization", ["client_id": "app", "scope": "openid offline_access"])
        return (Self.poll.with(["device_code": try reply.string("device_code")]), try reply.string("user_code"))
    }

    func enter(_ code: String) async throws -> HTTPResponse {
        try await browser.submit(browser.open("/device"), ["user_code": code])
    }

    /// A browser lets a sibling domain set these, since their names do not start with `__Host-`.
    @Test(arguments: ["=", "\u{85}", "\u{A0}", "\u{2000}", "\u{FEFF}"])
    func aCookieWithAnythingBeforeItsNameIsNotOurs(prefix: String) async throws {
        let cookie = try #require(browser.headers["Cookie"])
        let replies = await [
            server.get("/account/api/devices", headers: ["Cookie": "a=b; " + cookie]),
            server.get("/account/api/devices", headers: ["Cookie": "a=b; " + prefix + cookie]),
        ]
        #expect(replies.map(\.status) == [200, 401])
    }

    @Test func consentCannotBeForged() async throws {
        let page = await browser.authorize()
        let form = page.hiddenFields.with(["decision": "allow"])
        let mallory = TestBrowser(server)
        try await mallory.signIn(server.enrol("mallory"))
        let foreignToken = await mallory.authorize().hiddenFields["form_token"]
        for token in [nil, foreignToken] {
            #expect(try await browser.submit(page, ["decision": "allow", "form_token": token]).status == 403)
        }
        #expect(
            await server.post(
                "/authorize/resume", form,
                headers: ["Cookie": browser.headers["Cookie"] ?? "", "Origin": "https://evil.example"]
            ).status == 403)
        #expect(await browser.open(form.appended(to: "/authorize/resume")).isConsentPage)
        #expect(try await browser.submit(page, ["decision": "deny"]).error == "access_denied")
    }

    @Test func aSignInNeedsOurOriginAndWorksOnce() async throws {
        let body = try await browser.assertion(ada)
        for headers: HTTPHeaders in [[:], ["Origin": "https://evil.example"]] {
            #expect(await server.call("POST", "/signin", body, headers: headers).status == 403)
        }
        let replies = try await race { await server.call("POST", "/signin", body, headers: ["Origin": server.issuer]) }
        let cookies = replies.compactMap { $0.headers["Set-Cookie"] }
        #expect(
            cookies.count == 1 && cookies[0].hasPrefix("__Host-")
                && cookies[0].hasSuffix("HttpOnly; SameSite=Lax; Secure"))
    }

    @Test func theSignInPageTakesNoAppsOrigin() async throws {
        let parent = try await TestServer(
            #""rp_id": "example.com""#,
            clients: #"{"client_id": "iphone", "first_party": true, "ios": {"team_id": "T", "bundle_id": "b"}}"#)
        let bob = try await parent.enrol("bob")
        bob.passkey.originOverride = "https://example.com"
        let browser = TestBrowser(parent)
        #expect(await browser.send(.post("/signin", json: try browser.assertion(bob))).error == "access_denied")
        #expect(try await parent.signIn(bob, ["client_id": "iphone"]).status == 200)
        #expect(try await parent.post("/authorize-challenge", parent.challengeAnswer(bob)).error == "access_denied")
    }

    @Test func aSessionEndsWithItsLifetimeOrTheNextSignIn() async throws {
        let old = browser.headers
        try await browser.signIn(ada)
        #expect(await server.get("/account", headers: old).isSignInPage)
        #expect(await !browser.open("/account").isSignInPage)
        server.clock.advance(seconds: 12 * 3600)
        #expect(await browser.open("/account").isSignInPage)
    }

    @Test(arguments: [
        "https://evil.example", "@evil.example", ".evil.example", "/\\evil.example", "javascript:alert(1)",
    ])
    func theSignInPageLeadsNowhereElse(next: String) async {
        #expect(await browser.open((["next": next] as Form).appended(to: "/signin")).isErrorPage)
    }

    @Test func aPushedRequestIgnoresTheQueryAndYieldsOneAnswer() async throws {
        let url = try await push().with(["state": "tampered", "redirect_uri": "https://app.example.com/done"]).appended(
            to: "/authorize")
        let (first, second) = await (browser.open(url), browser.open(url))
        let answer = try await browser.submit(first, ["decision": "allow"])
        #expect(
            answer.headers["Location"]?.hasPrefix("com.example.app:/done?code=") == true
                && answer.redirected?["state"] == "pushed")
        #expect(try await browser.submit(second, ["decision": "allow"]).isErrorPage)
        #expect(await browser.open(url).isErrorPage)
    }

    @Test func aPushedRequestIsCheckedAndBoundAndExpires() async throws {
        let good = TestServer.request.with(["redirect_uri": "com.example.app:/done"])
        for bad in [good.with(["redirect_uri": "com.evil.app:/done"]), good.with(["request_uri": "urn:x"])] {
            #expect(await server.post("/par", bad).error == "invalid_request")
        }
        #expect(await server.post("/par", good.with(["client_id": "web"])).error == "invalid_client")
        let pushed = try await push()
        #expect(await browser.open(pushed.with(["client_id": "other"]).appended(to: "/authorize")).isErrorPage)
        server.clock.advance(seconds: 300)
        #expect(await browser.open(pushed.appended(to: "/authorize")).isErrorPage)
    }

    @Test func theDeviceGrantWaitsThenYieldsOnceWithALowerACR() async throws {
        let (poll, userCode) = try await startDevice()
        #expect(
            await [server.post("/token", poll).error, server.post("/token", poll).error] == [
                "authorization_pending", "slow_down",
            ])
        let question = try await enter(userCode.lowercased())
        server.clock.advance(seconds: 10)
        #expect(await server.post("/token", poll).error == "authorization_pending")
        #expect(try await browser.submit(question, ["decision": "allow", "form_token": nil]).status == 403)
        #expect(try await browser.submit(question, ["decision": "allow"]).status == 200)
        #expect(await server.post("/token", poll.with(["client_id": "tv"])).error == "invalid_grant")
        let winners = try await race { await server.post("/token", poll) }.filter { $0.status == 200 }
        #expect(try winners.map { try $0.claims("id_token")["acr"]?.string } == ["urn:latchkey:acr:cross-device"])
    }

    @Test func theDeviceGrantCanBeDeniedOrExpireAndNeverManagesAnAccount() async throws {
        let (denied, expired) = try await (startDevice(), startDevice())
        _ = try await browser.submit(enter(denied.userCode), ["decision": "deny"])
        #expect(await server.post("/token", denied.poll).error == "access_denied")
        server.clock.advance(seconds: 600)
        #expect(try await enter(expired.userCode).status == 400)
        #expect(await server.post("/token", expired.poll).error == "expired_token")
        #expect(
            await server.post("/device-authorization", ["client_id": "app", "scope": "account"]).error
                == "invalid_scope")
        #expect(await server.post("/device-authorization", ["client_id": "other"]).error == "unauthorized_client")
    }

    @Test func guessesAtAUserCodeAreLimitedAcrossRestarts() async throws {
        let userCode = try await startDevice().userCode
        for _ in 0..<10 { #expect(try await enter("AAAA-AAAA").status == 400) }
        let restarted = try await TestServer(sharing: server)
        let form = await browser.open("/device").hiddenFields.with(["user_code": userCode])
        #expect(await restarted.post("/device", form, headers: browser.headers).status == 429)
    }

    @Test func oneAddressCannotFillTheDatabaseWithDeviceCodes() async throws {
        for _ in 0..<60 { _ = try await startDevice() }
        let request = HTTPRequest.post("/device-authorization", form: ["client_id": "app"])
        #expect(await [server.send(request).status, server.send(request, from: "192.0.2.2").status] == [429, 200])
    }

    @Test func logoutWithThisSignInsHintAsksNothing() async throws {
        let hint = try await server.redeem(browser.complete(ada).code()).string("id_token")
        server.clock.advance(seconds: 1000)
        let form: Form = ["id_token_hint": hint, "post_logout_redirect_uri": "com.example.app:/bye", "state": "s"]
        for bad in [
            form.with(["post_logout_redirect_uri": "https://evil.example"]), form.with(["client_id": "other"]),
            form.with(["id_token_hint": hint + "A"]),
        ] {
            #expect(await browser.open(bad.appended(to: "/logout")).isErrorPage)
        }
        let cookie = browser.headers
        #expect(await browser.send(.post("/logout", form: form)).headers["Location"] == "com.example.app:/bye?state=s")
        #expect(await server.get("/account", headers: cookie).isSignInPage)
    }

    @Test func anyOtherLogoutAsksFirst() async throws {
        let bobsHint = try await server.signIn(server.enrol("bob")).string("id_token")
        let page = await browser.open("/logout?id_token_hint=" + bobsHint)
        #expect(try await browser.submit(page, ["form_token": "forged"]).status == 403)
        #expect(await !browser.open("/account").isSignInPage)
        #expect(try await browser.submit(page).text.contains("You are signed out"))
        #expect(await browser.open("/account").isSignInPage)
    }
}
