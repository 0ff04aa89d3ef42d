import Testing

@Suite(.heavy) struct DPoPTests {
    let server: TestServer
    let ada: Person
    let key: ProofKey
    let thief: ProofKey

    init() async throws {
        server = try await TestServer(
            clients:
                #"{"client_id": "strict", "first_party": true, "require_dpop": true, "redirect_uris": ["com.example.s:/done"]}"#
        )
        ada = try await server.enrol()
        (key, thief) = try (ProofKey(), ProofKey())
    }

    func refreshForm(_ tokens: HTTPResponse) throws -> Form {
        ["grant_type": "refresh_token", "client_id": "app", "refresh_token": try tokens.string("refresh_token")]
    }

    @Test func tokensAreBoundAndTheRefreshTokenDoesNotRotate() async throws {
        let tokens = try await server.signIn(ada, key: key)
        #expect(
            try tokens["token_type"]?.string == "DPoP"
                && tokens.claims("access_token")["cnf"]?["jkt"]?.string == key.thumbprint)
        let token = try tokens.string("refresh_token")
        #expect(try await server.refresh(token).error == "invalid_grant")
        #expect(try await server.refresh(token, key: thief).error == "invalid_grant")
        #expect(try await server.refresh(token, key: key).string("refresh_token") == token)
    }

    static let spoiledClaims: [(String, JSON?, String)] = [
        ("htm", .string("GET"), "invalid_dpop_proof"),
        ("htu", .string(TestServer.issuer + "/par"), "invalid_dpop_proof"),
        ("htu", .string("https://evil.example/token"), "invalid_dpop_proof"),
        ("iat", .integer(1_799_999_699), "invalid_dpop_proof"),
        ("iat", .integer(1_800_000_301), "invalid_dpop_proof"), ("iat", .integer(.min), "invalid_dpop_proof"),
        ("jti", nil, "invalid_dpop_proof"),
        ("nonce", nil, "use_dpop_nonce"), ("nonce", .string("30000000.AAAAAAAAAAAAAAAAAAAAAA"), "use_dpop_nonce"),
    ]

    @Test(arguments: spoiledClaims)
    func aSpoiledClaimIsRefused(name: String, value: JSON?, error: String) async throws {
        let form = try refreshForm(await server.signIn(ada, key: key))
        let reply = try await server.post(
            "/token", form, headers: key.headers("POST", "/token", server: server, claims: [name: value]))
        #expect(reply.status == 400 && reply.error == error && reply.headers["DPoP-Nonce"] != nil)
    }

    @Test func aSpoiledHeaderIsRefused() async throws {
        let form = try refreshForm(await server.signIn(ada, key: key))
        let good = try await key.headers("POST", "/token", server: server)
        let spoiled: [HTTPHeaders] = try await [
            key.headers("POST", "/token", server: server, header: ["typ": .string("JWT")]),
            key.headers("POST", "/token", server: server, header: ["alg": .string("none")]),
            thief.headers("POST", "/token", server: server, header: ["jwk": key.key.publicKey.jwk.json]),
            ["DPoP": good["DPoP"] ?? "", "dpop": good["DPoP"] ?? ""],
        ]
        for headers in spoiled {
            #expect(await server.post("/token", form, headers: headers).error == "invalid_dpop_proof")
        }
    }

    @Test func aNonceGrowsStale() async throws {
        let form = try refreshForm(await server.signIn(ada, key: key))
        let old = await server.get("/healthz", headers: ["DPoP": "x"]).headers["DPoP-Nonce"]?.json
        server.clock.advance(seconds: 360)
        #expect(
            try await server.post(
                "/token", form, headers: key.headers("POST", "/token", server: server, claims: ["nonce": old])
            ).error == "use_dpop_nonce")
    }

    @Test(arguments: ["/token", "/par", "/authorize-challenge", "/userinfo"])
    func aProofWorksOnceEvenWhenSentManyTimesAtOnce(path: String) async throws {
        let tokens = try await server.signIn(ada, key: key)
        let form =
            path == "/token"
            ? try refreshForm(tokens)
            : TestServer.request.with(["redirect_uri": "com.example.app:/done", "method": "webauthn"])
        let headers = try await key.headers(
            "POST", path, server: server, accessToken: path == "/userinfo" ? tokens.string("access_token") : nil)
        let errors = try await race { await server.post(path, form, headers: headers).error }
        #expect(errors.count { $0 != "invalid_dpop_proof" } == 1)
    }

    @Test func aBoundAccessTokenNeedsItsKeyAndItsHash() async throws {
        let token = try await server.signIn(ada, key: key).string("access_token")
        func userInfo(_ key: ProofKey, _ claims: [String: JSON?] = [:]) async throws -> HTTPResponse {
            try await server.get(
                "/userinfo",
                headers: key.headers("GET", "/userinfo", server: server, accessToken: token, claims: claims))
        }
        #expect(try await userInfo(key).status == 200)
        #expect(try await userInfo(thief).error == "invalid_token")
        #expect(try await userInfo(key, ["ath": .string("other".bytes.sha256.base64URL)]).error == "invalid_dpop_proof")
        #expect(
            try await userInfo(key, ["nonce": nil]).headers["WWW-Authenticate"]?.hasPrefix(
                #"DPoP error="use_dpop_nonce""#) == true)
        #expect(await server.call("GET", "/userinfo", bearer: token).status == 401)
        #expect(await server.get("/userinfo", headers: ["Authorization": "DPoP " + token]).status == 401)
    }

    @Test func theFirstKeyIsDemandedAtEveryLaterStep() async throws {
        let answer = try await server.challengeAnswer(ada, key: key)
        for other in [nil, thief] {
            #expect(try await server.post("/authorize-challenge", answer, key: other).error == "invalid_dpop_proof")
        }
        let code = try await server.post("/authorize-challenge", answer, key: key).string("authorization_code")
        for other in [nil, thief] { #expect(try await server.redeem(code, key: other).error == "invalid_grant") }
        #expect(try await server.redeem(code, key: key).status == 200)
    }

    @Test func aBrowserCodeCanBeBoundByThumbprint() async throws {
        let code = try await TestBrowser(server).complete(ada, ["dpop_jkt": key.thumbprint]).code()
        #expect(try await server.redeem(code, key: thief).error == "invalid_grant")
        #expect(try await server.redeem(code, key: key).status == 200)
    }

    @Test func requireDPoPHoldsOnEveryPath() async throws {
        let form = TestServer.request.with([
            "client_id": "strict", "redirect_uri": "com.example.s:/done", "method": "webauthn",
        ])
        for path in ["/par", "/authorize-challenge"] {
            #expect(await server.post(path, form).error == "invalid_dpop_proof")
        }
        let code = try await TestBrowser(server).complete(
            ada, ["client_id": "strict", "redirect_uri": "com.example.s:/done"]
        ).code()
        #expect(try await server.redeem(code, ["client_id": "strict"]).error == "invalid_dpop_proof")
    }

    @Test func aThiefWhoBindsAStolenTokenLosesItWhenTheOwnerReturns() async throws {
        let stolen = try await server.signIn(ada).string("refresh_token")
        let bound = try await server.refresh(stolen, key: thief).string("refresh_token")
        #expect(try await server.refresh(stolen, key: thief).string("refresh_token") == bound, "a lost reply")
        #expect(try await server.refresh(stolen).error == "invalid_grant")
        #expect(try await server.refresh(bound, key: thief).error == "invalid_grant")
    }
}
