import Testing

@testable import LatchkeyServer
@testable import LatchkeyStore

/// Which endings reach a web app.
@Suite(.heavy) struct BackchannelLogoutTests {
    enum Ending: CaseIterable {
        case signingOut, anotherUserSigningIn, revokingTheSignIn, sessionCap
        case signingOutEverywhere, revokingTheCredential, suspendingTheCredential, withdrawingConsent
        case endingAnotherGrant, disabling, resetting, deleting, grantCap, abandoningTheRPID, changingTheSecret

        static let ofTheBrowser: [Ending] = [.signingOut, .anotherUserSigningIn, .revokingTheSignIn, .sessionCap]
    }

    private let apps: WebApps
    private var server: TestServer { apps.server }
    private var user: String { "/users/" + apps.ada.id }

    init() async throws {
        apps = try await WebApps()
    }

    private func admin(_ method: String, _ path: String, _ body: JSON.Object? = nil) async throws {
        let reply = await server.admin(method, user + path, body)
        try #require(reply.status < 300, "\(reply.text)")
    }

    private func cause(_ ending: Ending) async throws {
        let (userID, now) = (apps.ada.id, server.now)
        let credential = "/credentials/" + apps.ada.credentialID
        switch ending {
        case .signingOut: try await apps.signOut()
        case .anotherUserSigningIn: try await apps.browser.signIn(server.enrol("bob"))
        case .revokingTheSignIn:
            let id = try #require(await server.admin("GET", user + "/sessions").ids(in: "sessions").first)
            try await admin("DELETE", "/sessions/" + id)
        case .sessionCap:
            try await server.database.write { try $0.endSurplusSessions(userID: userID, keeping: 0, batch: 9, at: now) }
        case .signingOutEverywhere: try await admin("DELETE", "/sessions")
        case .revokingTheCredential: try await admin("DELETE", credential)
        case .suspendingTheCredential: try await admin("PATCH", credential, .status("suspended"))
        case .withdrawingConsent: try await admin("DELETE", "/consents/wiki")
        case .endingAnotherGrant:
            let other = try await apps.signIn(scope: "offline_access").claims("access_token")
            try await admin("DELETE", "/grants/" + other.require("grant_id", .string))
        case .disabling: try await admin("PATCH", "", JSON.Object(["disabled": true]))
        case .resetting: try await admin("POST", "/reset")
        case .deleting: try await admin("DELETE", "")
        case .grantCap:
            try await server.database.write { try $0.endSurplusGrants(userID: userID, keeping: 0, batch: 9, at: now) }
        case .abandoningTheRPID: try await server.database.write { try $0.endSignIns(withCredentialsOf: .webauthn) }
        case .changingTheSecret:
            try await server.database.write { transaction in
                try transaction.endAllSignIns()
                try transaction.endAllPendingRequests(at: 0)
            }
        }
    }

    /// The grant, which has no refresh token, has expired an hour before.
    @Test(arguments: Ending.allCases) func eachEndingReachesTheAppOnce(ending: Ending) async throws {
        let sid = try await apps.signIn().sid()
        try await apps.wait(seconds: 3900)
        let now = server.now
        let live = try await server.database.read { try $0.grant(id: sid, at: now) }
        #expect(live == nil)
        #expect(try await apps.loggedOut() == [])
        try await cause(ending)
        #expect(try await apps.loggedOut() == [sid])
        try await apps.wait(seconds: 31 * 86400)
        #expect(try await apps.loggedOut() == [sid])
    }

    @Test(arguments: Ending.allCases.filter { !Ending.ofTheBrowser.contains($0) })
    func aBrowserSignInThatRunsOutEndsNothingAndHidesNothing(ending: Ending) async throws {
        let sid = try await apps.signIn().sid()
        try await apps.wait(seconds: 29 * 86400)
        #expect(try await server.database.read { try $0.count("sessions") } == 0)
        #expect(try await apps.loggedOut() == [])
        try await cause(ending)
        #expect(try await apps.loggedOut() == [sid])
    }

    @Test(arguments: ["DELETE", "PATCH"]) func thePhoneThatSignedTheBrowserInTakesItsAppsAlong(method: String)
        async throws
    {
        let phone = try await server.phone(of: apps.ada.id)
        try await phone.signIn(apps.browser)
        let sid = try await apps.signIn().sid()
        _ = try await apps.signIn(in: TestBrowser(server))
        try await apps.wait(seconds: 2 * 86400)
        try await admin(method, "/devices/" + phone.deviceID, method == "PATCH" ? .status("suspended") : nil)
        #expect(try await apps.loggedOut() == [sid])
    }

    @Test func leavingTheLastGroupThatAnAppAdmitsLogsOutOfThatAppAlone() async throws {
        let limited = WebApps.clients.replacing(#""wiki","#, with: #""wiki", "allowed_groups": ["staff", "guests"],"#)
        let node = try await TestServer(clients: limited, sharing: server)
        func put(in groups: [String]) async {
            #expect(await node.admin("PATCH", user, JSON.Object(["groups": groups])).status == 200)
        }
        await put(in: ["staff"])
        let sids = try await [apps.signIn().sid(), apps.signIn(scope: "openid offline_access").sid()].sorted()
        let shop = try await apps.signIn(to: "shop").sid()
        await put(in: ["guests"])
        #expect(try await apps.loggedOut() == [])
        await put(in: ["others"])
        #expect(try await apps.loggedOut() == sids)
        try await apps.signOut()
        #expect(try await apps.loggedOut() == (sids + [shop]).sorted())
    }

    @Test func signingOutReachesEachAppOfThatBrowserAndLeavesRefreshTokens() async throws {
        let offline = try await apps.signIn(scope: "openid offline_access")
        let sids = try await [offline.sid(), apps.signIn().sid(), apps.signIn(to: "shop").sid()]
        _ = try await apps.signIn(in: TestBrowser(server))
        try await apps.signOut()
        #expect(try await apps.loggedOut() == sids.sorted())
        #expect(Set(sids).count == 3)
        let form: Form = ["grant_type": "refresh_token", "refresh_token": try offline.string("refresh_token")]
        #expect(try await apps.post("/token", form).sid() == offline.sid())
    }

    @Test func withdrawingAConsentReachesThatAppAlone() async throws {
        let sid = try await apps.signIn().sid()
        _ = try await apps.signIn(to: "shop")
        try await cause(.withdrawingConsent)
        #expect(try await apps.loggedOut() == [sid])
    }

    @Test func confirmingASignInEndsNothingAndTheAppFollowsTheNewOne() async throws {
        let sid = try await apps.signIn().sid()
        for _ in 0..<2 { try await apps.browser.signIn(apps.ada) }
        #expect(try await apps.loggedOut() == [])
        try await apps.signOut()
        #expect(try await apps.loggedOut() == [sid])
    }

    @Test func anAppThatGivesUpItsTokensKeepsItsSessionUntilTheSignInEnds() async throws {
        let tokens = try await apps.signIn(scope: "openid offline_access")
        let refreshToken = try tokens.string("refresh_token")
        #expect(await apps.post("/revoke", ["token": refreshToken]).status == 200)
        #expect(try await server.userInfo(tokens).status == 401)
        #expect(
            await apps.post("/token", ["grant_type": "refresh_token", "refresh_token": refreshToken]).status == 400)
        try await apps.wait(seconds: 3600)
        #expect(try await apps.loggedOut() == [])
        try await cause(.disabling)
        #expect(try await apps.loggedOut() == [tokens.sid()])
    }

    @Test func aSessionIsListedAndCanBeEndedAfterItsTokensHaveExpired() async throws {
        let sid = try await apps.signIn().sid()
        try await apps.wait(seconds: 2 * 86400)
        #expect(await server.admin("GET", "/users/\(apps.ada.id)/grants").ids(in: "grants") == [sid])
        try await admin("DELETE", "/grants/" + sid)
        #expect(try await apps.loggedOut() == [sid])
    }

    @Test func aHintSignsOutTheAppsOfABrowserSignInOnlyOnceThatHasRunOut() async throws {
        let (wiki, shop) = try await (apps.signIn(), apps.signIn(to: "shop"))
        _ = try await apps.signIn(in: TestBrowser(server))
        let logout = try "/logout?id_token_hint=" + wiki.string("id_token")
        #expect(await server.get(logout).status == 200)
        #expect(try await apps.loggedOut() == [])
        try await apps.wait(seconds: 13 * 3600)
        for _ in 0..<2 { #expect(await server.get(logout).status == 200) }
        #expect(try await apps.loggedOut() == [wiki.sid(), shop.sid()].sorted())
    }

    @Test func aDeviceIsNotSignedOutWithTheBrowserThatApprovedIt() async throws {
        let begun = await apps.post("/device-authorization", ["scope": "openid"])
        try await apps.browser.signIn(apps.ada)
        let entry = await apps.browser.open("/device")
        _ = try await apps.browser.submit(entry, ["user_code": begun.string("user_code"), "decision": "allow"])
        let form: Form = ["grant_type": GrantType.deviceCode.rawValue, "device_code": try begun.string("device_code")]
        let sid = try await apps.post("/token", form).sid()
        try await apps.signOut()
        #expect(try await apps.loggedOut() == [])
        try await cause(.signingOutEverywhere)
        #expect(try await apps.loggedOut() == [sid])
    }

    @Test func aSessionThatWouldBeForgottenIsEndedFirst() async throws {
        let brief = try await apps.signIn().sid()
        let lasting = try await apps.signIn(scope: "openid offline_access").sid()
        try await apps.wait(seconds: 30 * 86400)
        #expect(try await apps.loggedOut() == [])
        try await apps.wait(seconds: 600)
        #expect(try await apps.loggedOut() == [brief])
        try await apps.wait(seconds: 60 * 86400)
        #expect(try await apps.loggedOut() == [brief, lasting].sorted())
    }

    @Test func aRestoreEndsTheSessionsFromBeforeTheBackupAndSince() async throws {
        var sids = [try await apps.signIn().sid()]
        let backup = try await server.backUp()
        sids += try await [apps.signIn().sid(), apps.signIn(to: "shop").sid()]
        try await admin("DELETE", "/consents/shop")
        let restored = try await server.restored(from: backup, settings: "")
        try await TestServer(clients: WebApps.clients, sharing: restored, outside: apps.receivers).deliver()
        let told = try apps.receivers.accepted.map { try $0.logoutToken().unverifiedClaims.require("sid", .string) }
        #expect(told.sorted() == sids.sorted())
    }

    @Test func aClientWithoutTheSettingLeavesNothingBehind() async throws {
        #expect(try await apps.signIn(to: "web").claims("id_token")["sid"] == nil)
        try await apps.wait(seconds: 3600)
        try await apps.signOut()
        let counts = try await server.database.read { [try $0.count("grants"), try $0.count("outbox")] }
        #expect(counts == [0, 0])
    }
}
