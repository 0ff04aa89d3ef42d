import LatchkeyTesting
import Testing

@Suite(.heavy) struct NativeSignInTests {
    let server: TestServer
    let ada: Person

    init() async throws {
        let android =
            #""android": {"package": "com.example.droid", "certificate_sha256": ["\#(String(repeating: "ab", count: 32))"]}"#
        server = try await TestServer(
            clients: """
                {"client_id": "droid", "first_party": true, \(android)},
                {"client_id": "browser-only", "first_party": true, "native_sign_in": false, "redirect_uris": ["com.example.b:/done"]},
                """)
        ada = try await server.enrol()
    }

    func finish(_ form: Form) async -> HTTPResponse { await server.post("/authorize-challenge", form) }

    @Test(arguments: [COSEAlgorithm.es256, .eddsa, .rs256])
    func threeRequestsEndInTokensThatTellTheTruth(algorithm: COSEAlgorithm) async throws {
        let passkey = SoftwarePasskey()
        (passkey.algorithm, passkey.isBackupEligible, passkey.isBackedUp) = (algorithm, true, true)
        let bob = try await server.enrol("bob", passkey: passkey)
        let tokens = try await server.signIn(bob, ["nonce": "n-1"])
        let id = try tokens.claims("id_token")
        let expected = JSON.Object([
            "sub": bob.id, "aud": "app", "nonce": "n-1", "acr": "phr", "amr": ["pop", "user", "swk", "mfa"],
            "auth_time": server.now,
        ])
        #expect(id.merging(expected) == id)
        #expect(try tokens.claims("access_token")["exp"]?.integer == server.now + 300)
        #expect(try await server.userInfo(tokens)["preferred_username"]?.string == "bob")
    }

    @Test func askingForAChallengeWritesNothingAndTellsNothing() async throws {
        let before = await server.admin("GET", "/audit").text
        var shapes = Set<String>()
        for name in ["ada", "bob"] {
            let reply = await finish(TestServer.request.with(["method": "webauthn", "login_hint": name]))
            shapes.insert(
                "\(reply.status) \(reply.error ?? "") \(reply.body.count) \(reply["webauthn_options"]?["allowCredentials"]?.jsonText ?? "")"
            )
        }
        #expect(
            shapes.count == 1 && shapes.first?.hasPrefix("403 insufficient_authorization") == true
                && shapes.first?.hasSuffix("[]") == true)
        #expect(await server.admin("GET", "/audit").text == before)
    }

    @Test func aSessionWorksOnceEvenWhenSentManyTimesAtOnce() async throws {
        let answer = try await server.challengeAnswer(ada)
        let replies = try await race { await finish(answer) }
        #expect(replies.count { $0.status == 200 } == 1)
        #expect(replies.count { $0.error == "invalid_session" } == replies.count - 1)
    }

    @Test func aSessionExpires() async throws {
        let answer = try await server.challengeAnswer(ada)
        server.clock.advance(seconds: 300)
        #expect(await finish(answer).error == "invalid_session")
    }

    @Test func anAssertionIsGoodOnlyForItsOwnSessionAndClient() async throws {
        let (first, second) = try await (server.challengeAnswer(ada), server.challengeAnswer(ada))
        #expect(await finish(first.with(["auth_session": second["auth_session"]])).error == "access_denied")
        #expect(await finish(first.with(["client_id": "droid"])).error == "invalid_client")
        #expect(await finish(first).status == 200)
    }

    @Test(arguments: [
        "invalid-signature", "unknown-credential", "user-handle-mismatch", "origin-mismatch", "user-not-verified",
    ])
    func aSpoiledAssertionIsRefusedAndTheTrailSaysWhy(reason: String) async throws {
        if reason == "origin-mismatch" { ada.passkey.originOverride = "https://evil.id.example.com" }
        if reason == "user-not-verified" { ada.passkey.verifiesUser = false }
        let answer = try await server.challengeAnswer(ada) { assertion in
            if reason == "invalid-signature" { assertion.signature[10] ^= 1 }
            if reason == "unknown-credential" { assertion.credentialID[0] ^= 1 }
            if reason == "user-handle-mismatch" { assertion.userHandle = "someone".bytes }
        }
        let reply = await finish(answer)
        #expect(reply["error_description"]?.string == "the passkey was not accepted; the audit trail has the reason")
        #expect(await server.audit("signin.failed").first?["details"]?["reason"]?.string == reason)
    }

    @Test func aCounterMustAdvance() async throws {
        ada.passkey.countsSignatures = true
        let (earlier, later) = try await (server.challengeAnswer(ada), server.challengeAnswer(ada))
        #expect(await finish(later).status == 200)
        #expect(await finish(earlier).error == "access_denied")
        #expect(await server.audit("signin.failed").first?["details"]?["reason"]?.string == "counter-regressed")
    }

    @Test func aChangeOfBackupFlagsLocksNobodyOut() async throws {
        for isSynced in [true, false, true] {
            (ada.passkey.isBackupEligible, ada.passkey.isBackedUp) = (isSynced, isSynced)
            #expect(try await server.signIn(ada).status == 200)
        }
    }

    @Test func anAndroidOriginCountsOnlyForItsOwnClient() async throws {
        ada.passkey.originOverride = "android:apk-key-hash:" + [UInt8](repeating: 0xAB, count: 32).base64URL
        #expect(try await server.signIn(ada, ["client_id": "droid"]).status == 200)
        #expect(try await finish(server.challengeAnswer(ada)).error == "access_denied")
    }

    @Test func aHintIsCheckedAfterTheSignature() async throws {
        _ = try await server.enrol("bob")
        #expect(try await finish(server.challengeAnswer(ada, ["login_hint": "ＡDA"])).status == 200)
        let (existing, unknown) = try await (
            finish(server.challengeAnswer(ada, ["login_hint": "bob"])),
            finish(server.challengeAnswer(ada, ["login_hint": "eve"]))
        )
        #expect(existing.error == "access_denied" && existing.text == unknown.text)
    }

    @Test func aDisabledUserGetsNothingEvenWithACodeInHand() async throws {
        let (tokens, code) = try await (server.signIn(ada), server.code(ada))
        #expect(await server.admin("PATCH", "/users/\(ada.id)", JSON.Object(["disabled": true])).status == 200)
        #expect(try await finish(server.challengeAnswer(ada))["reason"]?.string == "account_disabled")
        #expect(try await server.redeem(code).error == "invalid_grant")
        #expect(try await server.userInfo(tokens).status == 401)
        _ = await server.admin("PATCH", "/users/\(ada.id)", JSON.Object(["disabled": false]))
        #expect(try await server.refresh(tokens.string("refresh_token")).error == "invalid_grant")
        #expect(try await server.signIn(ada).status == 200)
    }

    @Test(
        arguments: [
            ("client_id", "other", "unauthorized_client"), ("client_id", "nobody", "invalid_client"),
            ("code_challenge", nil, "invalid_request"),
            ("response_type", nil, "invalid_request"), ("method", "password", "invalid_request"),
            ("method", nil, "redirect_to_web"),
            ("scope", "reports", "invalid_scope"), ("prompt", "none", "login_required"),
            ("auth_session", "AAAA", "invalid_session"),
        ] as [(String, String?, String)])
    func aBadFirstRequestGetsItsError(name: String, value: String?, error: String) async throws {
        #expect(await finish(TestServer.request.with(["method": "webauthn", name: value])).error == error)
    }

    @Test func redirectToWebCarriesTheRequestIntoTheBrowser() async throws {
        let reply = await finish(
            TestServer.request.with([
                "client_id": "browser-only", "method": "webauthn", "redirect_uri": "com.example.b:/done",
            ]))
        #expect(reply.error == "redirect_to_web")
        let browser = TestBrowser(server)
        let page = await browser.open(
            (["client_id": "browser-only", "request_uri": try reply.string("request_uri")] as Form).appended(
                to: "/authorize"))
        #expect(
            try await server.redeem(browser.finish(page, as: ada).code(), ["client_id": "browser-only"]).status == 200)
    }

    @Test func stepUpListsTheUsersKeysAndRefusesAWeakerSignIn() async throws {
        let hint = try await server.signIn(ada).string("id_token")
        let begun = await finish(TestServer.request.with(["method": "webauthn", "id_token_hint": hint]))
        #expect(begun["webauthn_options"]?["allowCredentials"]?.array?.map { $0["id"]?.string } == [ada.credentialID])
        #expect(
            try await finish(server.challengeAnswer(ada, ["acr_values": "phrh"])).error
                == "unmet_authentication_requirements")
        #expect(try await server.signIn(ada, ["acr_values": "phrh phr"]).claims("access_token")["acr"]?.string == "phr")
    }

    @Test func listedCredentialsHaveStableDecoysForUnknownNames() async throws {
        let listing = try await TestServer(#""webauthn": {"list_credentials_for_hint": true}"#, sharing: server)
        func listed(_ name: String) async -> [String] {
            let reply = await listing.post(
                "/authorize-challenge", TestServer.request.with(["method": "webauthn", "login_hint": name]))
            return reply["webauthn_options"]?["allowCredentials"]?.array?.compactMap { $0["id"]?.string } ?? []
        }
        let (real, decoys, again, others) = await (listed("Ada"), listed("eve"), listed("EVE"), listed("mallory"))
        #expect(real == [ada.credentialID] && !decoys.isEmpty && decoys == again && decoys != others)
        let withoutHandle = try await listing.challengeAnswer(ada, ["login_hint": "ada"]) { $0.userHandle = nil }
        #expect(await listing.post("/authorize-challenge", withoutHandle).status == 200)
    }
}
