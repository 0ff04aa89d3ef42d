import LatchkeyCore
import LatchkeyCrypto
import LatchkeyKit
import LatchkeyTesting
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

@Suite(.heavy) struct SDKSignInTests {
    let app: SDKApp
    let ada: Person

    init() async throws {
        let clients = """
            {"client_id": "strict", "first_party": true, "require_dpop": true, "redirect_uris": ["com.example.app:/done"]},
            {"client_id": "web-only", "first_party": true, "native_sign_in": false, "redirect_uris": ["com.example.app:/done"]},
            """
        app = SDKApp(try await TestServer(clients: clients))
        ada = try await app.server.enrol()
    }

    @Test(
        arguments: ["com.example.app:/done", "https://app.example.com/done", "http://127.0.0.1/done"], [true, false])
    func theBrowserSignsIn(redirect: String, usesDPoP: Bool) async throws {
        let client = try app.client(redirect: redirect, usesDPoP: usesDPoP)
        let account = try await client.signIn(using: .browser(app.browser(of: ada)))
        #expect(try await account.accessToken().isBound == usesDPoP)
        #expect(try await account.userInfo()["preferred_username"]?.string == "ada")
    }

    @Test func aClientThatNeedsDPoPSignsInEitherWayButOnlyWithIt() async throws {
        for method in [SignInMethod.passkey(ada.passkey), .browser(app.browser(of: ada))] {
            let account = try await app.client("strict").signIn(using: method)
            #expect(account.subject == ada.id && account.claims["acr"]?.string == "phr")
            #expect(
                try await app.refusal { try await app.client("strict", usesDPoP: false).signIn(using: method) } != nil)
        }
    }

    @Test func redirectToWebFallsBackToTheBrowser() async throws {
        let client = try app.client("web-only")
        #expect(try await app.refusal { try await client.signIn(using: .passkey(ada.passkey)) } == "browser_required")
        #expect(try await client.signIn(using: .passkey(ada.passkey, fallback: app.browser(of: ada))).subject == ada.id)
    }

    @Test(arguments: [("allow", nil), ("deny", "access_denied")])
    func theDeviceGrantIsAnsweredElsewhere(decision: String, expected: String?) async throws {
        let (browser, client) = (TestBrowser(app.server), try app.client())
        let method = SignInMethod.deviceCode { prompt in
            let entry = try await browser.signIn(ada, on: browser.open(prompt.url.absoluteString))
            _ = try await browser.submit(browser.submit(entry, ["user_code": prompt.userCode]), ["decision": decision])
        }
        #expect(try await app.refusal { try await client.signIn(using: method) } == expected)
        let strength = try await client.currentAccount()?.claims["acr"]?.string
        #expect(strength == (expected == nil ? "urn:latchkey:acr:cross-device" : nil))
    }

    @Test(arguments: [true, false], [1.0, 3600])
    func aDroppedRefreshReplyLeavesTheUserSignedIn(usesDPoP: Bool, secondsUntilRetry: Double) async throws {
        let account = try await app.client(usesDPoP: usesDPoP).signIn(using: .passkey(ada.passkey))
        app.server.clock.advance(seconds: 300)
        app.repliesToDrop.withLock { $0 = 2 }
        for _ in 0..<2 {
            await #expect(throws: TransportError.self) { try await account.accessToken() }
            app.server.clock.advance(seconds: secondsUntilRetry)
        }
        for _ in 0..<2 {
            #expect(try await app.client().currentAccount()?.userInfo()["sub"]?.string == ada.id)
            app.server.clock.advance(seconds: 300)
        }
    }

    @Test func tokensForAnAPIStillLeaveUserInfoOpen() async throws {
        let account = try await app.client().signIn(
            scopes: [.openID, .offlineAccess, "orders"], options: SignInOptions(resources: [TestServer.api]),
            using: .passkey(ada.passkey))
        #expect(try await account.userInfo()["sub"]?.string == ada.id)
        #expect(try await UnverifiedJWT(account.accessToken().value).unverifiedClaims["aud"]?.string == TestServer.api)
    }

    @Test func signingOutEndsTheGrant() async throws {
        let account = try await app.client(usesDPoP: false).signIn(using: .passkey(ada.passkey))
        let token = try await account.accessToken().value
        #expect(await app.server.call("GET", "/userinfo", bearer: token).status == 200)
        #expect(try await account.signOut())
        #expect(await app.server.call("GET", "/userinfo", bearer: token).status == 401)
        let logout = try await account.logoutURL(returningTo: URL(string: "com.example.app:/bye"), state: "s")
        #expect(await app.server.get(logout.absoluteString).headers["Location"] == "com.example.app:/bye?state=s")
    }
}
