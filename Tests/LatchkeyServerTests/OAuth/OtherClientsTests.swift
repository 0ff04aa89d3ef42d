import Testing

@testable import LatchkeyServer

/// What widespread clients send with their defaults.
@Suite(.heavy) struct OtherClientsTests {
    static let site = "https://photos.example.com/auth/login"
    static let scheme = "app.example:///callback"

    let server: TestServer
    let nora: Person
    let browser: TestBrowser

    init() async throws {
        server = try await TestServer(
            clients: """
                {"client_id": "photos", "type": "confidential", "client_secret": "\(TestServer.secret)", "first_party": true,
                 "id_token_signed_response_alg": "ES256", "redirect_uris": ["\(Self.site)", "\(Self.scheme)", "http://localhost/cb"]},
                {"client_id": "desktop",
                 "redirect_uris": ["http://localhost/callback", "http://localhost", "http://localhost:3000/fixed"]}
                """)
        nora = try await server.enrol("nora", ["email": "nora@corp.example"])
        browser = TestBrowser(server)
    }

    private func redeemAsPhotos(_ code: String, secret: String? = TestServer.secret) async throws -> HTTPResponse {
        try await server.redeem(code, ["client_id": "photos", "client_secret": secret])
    }

    @Test func aRefreshMayRepeatAScopeThatWasDropped() async throws {
        let scope = "openid profile offline_access calendar openid"
        let first = try await server.signIn(nora, ["scope": scope])
        let second = try await server.refresh(first.string("refresh_token"), ["scope": scope])
        #expect(
            try [first, second].map { try $0.string("scope") }
                == Array(repeating: "openid profile offline_access", count: 2))
        let token = try second.string("refresh_token")
        #expect(try await server.refresh(token, ["scope": "openid orders"]).error == "invalid_scope")
        #expect(try await server.refresh(token, ["scope": "calendar"]).string("scope") == "")
    }

    @Test func aDroppedScopeStaysDroppedWhenAnotherClientGetsIt() async throws {
        let scope = "openid offline_access calendar"
        let token = try await server.signIn(nora, ["scope": scope]).string("refresh_token")
        let later = try await TestServer(clients: #"{"client_id": "diary", "scopes": ["calendar"]}"#, sharing: server)
        #expect(try await later.refresh(token, ["scope": scope]).string("scope") == "openid offline_access")
    }

    @Test func aConfidentialClientGetsRS256UnlessItNamesAnother() async throws {
        let node = try await TestServer(
            clients: """
                {"client_id": "vault", "type": "confidential", "client_secret": "\(TestServer.secret)",
                 "redirect_uris": ["\(Self.site)"]}
                """, sharing: server)
        let code = try await TestBrowser(node).complete(nora, ["client_id": "vault", "redirect_uri": Self.site]).code()
        let tokens = try await node.redeem(code, ["client_id": "vault", "client_secret": TestServer.secret])
        let jwt = try UnverifiedJWT(tokens.string("id_token"))
        let keys = try JWKSet(json: JSON.Object(parsing: await node.get("/jwks").body))
        #expect(jwt.algorithm == .rs256 && jwt.claims(signedByOneOf: keys) != nil)
        #expect(try await UnverifiedJWT(node.signIn(nora).string("id_token")).algorithm == .es256)
    }

    @Test(arguments: [false, true])
    func theIDTokenHasTheAddressAndSaysWhetherItIsVerified(isVerified: Bool) async throws {
        _ = await server.admin("PATCH", "/users/" + nora.id, JSON.Object(["email_verified": isVerified]))
        let tokens = try await server.signIn(nora, ["scope": "openid profile email"])
        for claims in try await [tokens.claims("id_token"), JSON.Object(parsing: server.userInfo(tokens).body)] {
            #expect(claims["email"]?.string == "nora@corp.example" && claims["email_verified"] == .bool(isVerified))
        }
        let withoutScope = try await server.signIn(nora).claims("id_token")
        let withoutAddress = try await server.signIn(server.enrol(), ["scope": "openid email"]).claims("id_token")
        for claims in [withoutScope, withoutAddress] {
            #expect(claims["email"] == nil && claims["email_verified"] == nil)
        }
    }

    @Test func formPostAnswersWithAFormAndSoDoesItsRefusal() async throws {
        let asked = TestServer.request.with([
            "client_id": "photos", "redirect_uri": Self.site, "response_mode": "form_post", "state": "xyz",
            "x-client-SKU": "ID_NET9_0", "x-client-ver": "8.0.1.0",
        ])
        let refusal = await browser.open(asked.with(["prompt": "none", "state": "\"><i>"]).appended(to: "/authorize"))
        #expect(refusal.hiddenFields["error"] == "login_required" && !refusal.text.contains("<i>"))

        let page = try await browser.finish(browser.open(asked.appended(to: "/authorize")), as: nora)
        #expect(page.status == 200 && page.attribute("action") == Self.site && page.attribute("method") == "post")
        #expect(page.headers["Cache-Control"] == "no-store" && page.headers["Location"] == nil)
        #expect(page.hiddenFields["state"] == "xyz" && page.hiddenFields["iss"] == server.issuer)
        #expect(try await redeemAsPhotos(#require(page.hiddenFields["code"])).status == 200)
    }

    @Test func theCodeCanComeInTheFragment() async throws {
        let location = try await browser.complete(nora, ["response_mode": "fragment"]).headers["Location"]
        let uri = try URI(#require(location))
        let fields = try Form(parsing: (uri.fragment ?? "").utf8)
        #expect(uri.query == nil && fields["state"] == "xyz")
        #expect(try await server.redeem(#require(fields["code"])).status == 200)
    }

    @Test(arguments: ["form_post", "web_message"])
    func aModeThatCannotReachAnAppIsRefused(mode: String) async {
        #expect(await browser.authorize(["response_mode": mode]).error == "invalid_request")
    }

    @Test func localhostWithoutAPortTakesAny() async throws {
        for uri in ["http://localhost:53117/callback", "http://localhost:53117", "http://localhost:53117/"] {
            let answer = try await browser.complete(nora, ["client_id": "desktop", "redirect_uri": uri])
            #expect(answer.headers["Location"]?.hasPrefix(uri + "?code=") == true)
            let respelt = uri.hasSuffix("7") ? uri + "/" : uri
            #expect(
                try await server.redeem(answer.code(), ["client_id": "desktop", "redirect_uri": respelt]).status == 200)
        }
        for uri in ["http://localhost:53117/elsewhere", "http://localhost:3001/fixed", "http://localhost.evil.example"]
        {
            #expect(await browser.authorize(["client_id": "desktop", "redirect_uri": uri]).isErrorPage)
        }
    }

    @Test func aBackEndMayHaveAnAppsSchemeButIsNotProvenByIt() async throws {
        let asked = TestServer.request.with(["client_id": "photos", "redirect_uri": Self.scheme])
        let open = { (form: Form) in await browser.open(form.appended(to: "/authorize")) }
        let answer = try await browser.finish(open(asked), as: nora)
        #expect(answer.headers["Location"]?.hasPrefix(Self.scheme + "?code=") == true)
        #expect(try await redeemAsPhotos(answer.code(), secret: nil).error == "invalid_client")
        #expect(try await redeemAsPhotos(answer.code()).status == 200)

        #expect(await open(asked).isConsentPage)
        #expect(await open(asked.with(["redirect_uri": Self.site])).redirected?["code"] != nil)
        let unprotected = asked.with(["code_challenge": nil, "code_challenge_method": nil])
        #expect(await open(unprotected).redirected?["error_description"]?.contains("needs PKCE") == true)
        #expect(await open(unprotected.with(["nonce": "n-1"])).isConsentPage)
        #expect(await open(unprotected.with(["nonce": "n-1", "scope": "profile"])).error == "invalid_request")
    }

    @Test func aBackEndsCodeGoesToAnotherPortOnlyWithPKCE() async throws {
        try await browser.signIn(nora)
        let open = { [browser] (uri: String, hasPKCE: Bool) in
            var asked = TestServer.request.with(["client_id": "photos", "redirect_uri": uri, "nonce": "n-1"])
            if !hasPKCE { asked = asked.with(["code_challenge": nil, "code_challenge_method": nil]) }
            return await browser.open(asked.appended(to: "/authorize")).redirected?["code"] != nil
        }
        #expect(await open("http://localhost/cb", false))
        #expect(await open("http://localhost:49999/cb", true))
        #expect(await !open("http://localhost:49999/cb", false))
    }

    @Test func aResourceMayGainAFinalSlashOnlyWhereItHasNoPath() async throws {
        let slashed = TestServer.api + "/"
        let tokens = try await server.redeem(server.code(nora, ["resource": slashed]), ["resource": slashed])
        let again = try await server.refresh(tokens.string("refresh_token"), ["resource": slashed])
        for reply in [tokens, again] { #expect(try reply.claims("access_token")["aud"]?.string == TestServer.api) }
        for other in [slashed + "/", slashed + "v1", slashed + "?a", slashed + "#", "http://api.example.com/"] {
            #expect(await browser.authorize(["resource": other]).error == "invalid_target", "\(other)")
        }
        #expect(!"https://api.example.com/v1/".isSameURL(as: "https://api.example.com/v1"))
    }

    @Test func promptsMayBeCombined() async throws {
        _ = try await browser.complete(nora, ["prompt": "select_account consent", "approval_prompt": "force"]).code()
    }
}
