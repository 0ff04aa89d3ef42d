import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyKit
import LatchkeyTesting
import TestSupport
import Testing

@testable import LatchkeyUAF

@Suite(.heavy) struct CountedPINTests {
    private let right = "739154"
    private let wrong = "111222"
    private let new = "482916"
    private let server: TestServer
    private let ada: String

    init() async throws {
        server = try await TestServer(clients: Handset.clients)
        ada = try await server.addUser()
    }

    private func enrolledApp(hasBiometrics: Bool = false) async throws -> PINApp {
        let app = PINApp(Handset(server), hasBiometrics: hasBiometrics)
        let asked = try await app.typing("123456", right) { try await app.enrol(ada) }
        #expect(asked == ["new PIN", "new PIN"] + (hasBiometrics ? ["face"] : []))
        return app
    }

    private func lock(_ app: PINApp) async throws {
        let asked = try await app.typing(wrong, wrong, wrong, wrong, wrong, right, in: app.signIn)
        #expect(asked.suffix(6) == ["PIN 5", "PIN 4", "PIN 3", "PIN 2", "PIN 1", "locked"])
    }

    private func count(_ list: String) async -> Int {
        await server.admin("GET", "/users/\(ada)/" + list).list(list).count { $0["status"]?.string != "revoked" }
    }

    /// The next replies of `/phone/pin` that are verdicts do not arrive.
    private func loseVerdicts(_ count: Int, on app: PINApp) {
        let left = Locked(count)
        app.handset.network.withLock {
            $0 = { request, server in
                let reply = await server.send(request)
                guard request.url.hasSuffix("/phone/pin"), reply["attempts_left"] != nil, left.withLock({ $0 > 0 })
                else { return reply }
                left.withLock { $0 -= 1 }
                throw TransportError(.unreachable, "the connection was lost")
            }
        }
    }

    /// The sorted names of what the PIN's authenticator keeps, and of what it keeps for each key.
    private func storedMembers(of app: PINApp) async throws -> [String] {
        let authenticator = try #require(app.handset.client.authenticators(of: app.key).last as? AppSecretAuthenticator)
        let item = authenticator.vault.item
        var ring = try await JSON.Object(parsing: #require(item.store.read(item.name)))
        ring["version"] = nil
        let keys = (ring["keys"]?.array ?? []).flatMap { $0["pin"]?.object?.members.map(\.name) ?? [] }
        return (ring.members.map(\.name) + keys).sorted()
    }

    @Test func theServerCountsAndThePhoneKeepsOnlyASalt() async throws {
        let app = try await enrolledApp()
        #expect(try await storedMembers(of: app) == ["keys", "rounds", "salt"])
        #expect(try await app.typing(wrong, in: app.signIn) == ["PIN 5", "PIN 4", "cancelled"])
        #expect(try await app.typing(wrong, right, in: app.approve) == ["PIN 4", "PIN 3"])
        #expect(try await app.typing(right, in: app.signIn) == ["PIN 5"])
        let sent = app.handset.sent.withLock { $0 }.compactMap {
            try? UnverifiedJWT(String(decoding: $0.body, as: UTF8.self))
        }
        #expect(!sent.isEmpty && !sent.contains { $0.unverifiedClaims.jsonText.contains(right) })
    }

    @Test func aLockedKeyIsKeptAndWorksOnceResumed() async throws {
        let app = try await enrolledApp()
        try await lock(app)
        #expect(try await app.typing(right, in: app.signIn) == ["PIN 5", "locked"])
        let status = try await app.phone.start()
        #expect(status.needsEnrolment && status.lockedUsernames == ["ada"] && status.usernamesToEnrolAgain == ["ada"])
        let id = try #require(await server.admin("GET", "/users/\(ada)/credentials").ids(in: "credentials").first)
        _ = await server.admin("PATCH", "/users/\(ada)/credentials/" + Form.escape(id), .status("active"))
        #expect(try await app.typing(right, in: app.signIn) == ["PIN 5"])
    }

    @Test(arguments: [true, false])
    func aRecoveryReplacesAPINThatIsForgottenOrLocked(isLocked: Bool) async throws {
        let app = try await enrolledApp()
        if isLocked { try await lock(app) }
        #expect(try await app.typing { try await app.enrol(ada) } == ["new PIN", "cancelled"])
        #expect(try await app.typing(new) { try await app.enrol(ada) } == ["new PIN"])
        #expect(try await app.typing(right, new, in: app.signIn) == ["PIN 5", "PIN 4"])
        #expect(await [count("credentials"), count("devices")] == [1, 1])
    }

    @Test(arguments: [true, false])
    func aSignInWithAPasskeyReplacesAPINThatIsForgottenOrLocked(isLocked: Bool) async throws {
        let app = try await enrolledApp()
        let (client, passkey) = try (app.handset.client, SoftwarePasskey())
        try await client.enrolPasskey(Invitation(token: server.invite(ada)), using: passkey)
        if isLocked { try await lock(app) }

        let unentitled = try await client.signIn(scopes: [.openID], using: .passkey(passkey))
        let refused = try await app.typing(new) { try await app.phone.resetPIN(for: unentitled) }
        #expect(refused.count == 1 && refused != ["new PIN"], "it takes the scope account")

        let account = try await client.signIn(scopes: [.openID, .account], using: .passkey(passkey))
        #expect(try await app.typing(new) { try await app.phone.resetPIN(for: account) } == ["new PIN"])
        #expect(try await app.typing(right, new, in: app.signIn) == ["PIN 5", "PIN 4"])
        #expect(await [count("credentials"), count("devices")] == [2, 1])
    }

    @Test func aLostReplyCostsNoSecondTry() async throws {
        let app = try await enrolledApp()
        loseVerdicts(2, on: app)
        #expect(try await app.typing(wrong, in: app.signIn) == ["PIN 5", "PIN 4", "cancelled"])
        loseVerdicts(3, on: app)
        #expect(try await app.typing(wrong, in: app.signIn) == ["PIN 4", "offline"])
        #expect(await server.audit("credential.wrong_pin").count == 2)
    }

    @Test(arguments: [200, 404])
    func aReplyThatIsNoVerdictUnlocksNothing(status: Int) async throws {
        let app = try await enrolledApp()
        app.handset.network.withLock {
            $0 = { request, server in
                guard request.url.hasSuffix("/phone/pin") else { return await server.send(request) }
                return .json(JSON.Object(["error": status == 404 ? "not_found" : nil]), status: status)
            }
        }
        let before = app.handset.sent.withLock { $0.count }
        #expect(try await app.typing(wrong, in: app.approve).count == 2)
        #expect(!app.handset.sent.withLock { $0[before...] }.contains { $0.url.hasSuffix("/phone/finish") })
    }

    @Test func eachAccountChangesAPINOfItsOwn() async throws {
        let app = try await enrolledApp()
        #expect(try await app.typing(new) { try await app.enrol(server.addUser("bob")) } == ["new PIN"])
        let asked = try await app.typing(new, right, "000000", "640293") { try await app.phone.changePIN(of: "Ada") }
        #expect(asked == ["PIN 5", "PIN 4", "new PIN", "new PIN"])
        #expect(try await app.typing(right, "640293") { try await app.signIn(as: "ada") } == ["PIN 5", "PIN 4"])
        #expect(try await app.typing(new) { try await app.signIn(as: "bob") } == ["PIN 5"])
    }

    @Test func aRevokedKeyIsStillFoundOutAndDeleted() async throws {
        let app = try await enrolledApp()
        let id = try #require(await server.admin("GET", "/users/\(ada)/credentials").ids(in: "credentials").first)
        _ = await server.admin("DELETE", "/users/\(ada)/credentials/" + Form.escape(id))
        #expect(try await app.typing(right, in: app.signIn) == ["PIN 5", "enrolment_required"])
        #expect(try await app.handset.client.accounts(using: app.key).isEmpty)
    }

    // MARK: Keys whose PIN the phone checks

    /// The authenticator hides inside another, so the SDK enrols it as version 1.0.0 did.
    private func appWithLocalPIN(for userIDs: [String]) async throws -> PINApp {
        let app = PINApp(Handset(server))
        let hidden = DeviceKey(prompts: app.key.prompts) { storage in
            var policy = SecretPolicy.pin
            policy.rounds = 1
            return [Wrapped(inner: AppSecretAuthenticator(policy, keys: storage.keys, store: storage.store))]
        }
        for id in userIDs {
            _ = try await app.typing(right) {
                try await PhoneClient(app.handset.client, key: hidden).open(server.link(for: id)).enrol()
            }
        }
        #expect(try await storedMembers(of: app) == ["keys", "secret"])
        return app
    }

    @Test func theFirstUseMovesEveryKeyOverAndDeletesTheHash() async throws {
        let app = try await appWithLocalPIN(for: [ada, server.addUser("bob")])
        #expect(try await app.typing(wrong, right) { try await app.signIn(as: "ada") } == ["PIN 5", "PIN 4"])
        #expect(try await storedMembers(of: app) == ["keys", "rounds", "rounds", "salt", "salt"])
        #expect(try await app.typing(wrong, right) { try await app.signIn(as: "bob") } == ["PIN 5", "PIN 4"])
        #expect(await server.audit("credential.wrong_pin").count == 1)
    }

    @Test func aMoveWhoseReplyIsLostIsFinishedAtTheNextUse() async throws {
        let app = try await appWithLocalPIN(for: [ada])
        loseVerdicts(3, on: app)
        #expect(try await app.typing(right, in: app.signIn) == ["PIN 5", "offline"])
        #expect(try await app.typing(right, in: app.signIn) == ["PIN 5"])
        #expect(try await storedMembers(of: app) == ["keys", "rounds", "salt"])
    }

    @Test func aKeyThatMovesAloneTakesAPINThatTheHashDoesNotTell() async throws {
        let bob = try await server.addUser("bob")
        let app = try await appWithLocalPIN(for: [ada, bob])
        let id = try #require(await server.admin("GET", "/users/\(bob)/credentials").ids(in: "credentials").first)
        let path = "/users/\(bob)/credentials/" + Form.escape(id)
        _ = await server.admin("PATCH", path, .status("suspended"))
        let asAda: @Sendable () async throws -> Void = { try await app.signIn(as: "ada") }
        #expect(try await app.typing(right, in: asAda) == ["PIN 5", "new PIN", "cancelled"])
        #expect(try await app.typing(right, right, new, in: asAda) == ["PIN 5", "new PIN", "new PIN"])
        #expect(try await app.typing(right, new, in: asAda) == ["PIN 5", "PIN 4"])
        _ = await server.admin("PATCH", path, .status("active"))
        #expect(try await app.typing(right) { try await app.signIn(as: "bob") } == ["PIN 5"])
        #expect(try await !storedMembers(of: app).contains("secret"))
    }

    @Test(arguments: [true, false])
    func aNewPINThatTheHashTellsIsChangedAtItsFirstUse(keepsPIN: Bool) async throws {
        let app = try await appWithLocalPIN(for: [ada, server.addUser("bob")])
        let chosen = keepsPIN ? right : new
        #expect(try await app.typing(chosen) { try await app.enrol(ada) } == ["new PIN"])
        let asked = try await app.typing(chosen, new) { try await app.signIn(as: "ada") }
        #expect(asked == ["PIN 5"] + (keepsPIN ? ["new PIN"] : []))
    }

    @Test func storageFromBeforeTheMoveCostsOneTryAndIsToldToEnrolAgain() async throws {
        let app = try await appWithLocalPIN(for: [ada])
        let authenticator = try #require(app.handset.client.authenticators(of: app.key).last as? AppSecretAuthenticator)
        let before = try await authenticator.vault.item.read()
        #expect(try await app.typing(right, in: app.signIn) == ["PIN 5"])
        try await authenticator.vault.item.update { $0 = before }
        for wrongPINs in 1...2 {
            #expect(try await app.typing(right, right, in: app.signIn).last?.contains("enrol again") == true)
            #expect(await server.audit("credential.wrong_pin").count == wrongPINs)
            #expect(try await app.phone.start().usernames == ["ada"])
        }
        #expect(try await app.typing(new) { try await app.enrol(ada) } == ["new PIN"])
        #expect(try await app.typing(new, in: app.signIn) == ["PIN 5"])
        #expect(await count("credentials") == 1)
    }

    @Test func aChangeMovesTheKeyToo() async throws {
        let app = try await appWithLocalPIN(for: [ada])
        #expect(try await app.typing(right, new) { try await app.phone.changePIN() } == ["PIN 5", "new PIN"])
        #expect(try await storedMembers(of: app) == ["keys", "rounds", "salt"])
        #expect(try await app.typing(right, new, in: app.signIn) == ["PIN 5", "PIN 4"])
    }

    // MARK: Biometrics with a PIN to fall back on

    @Test func oneEnrolmentMakesBothKeysAndLeavesNoSignIn() async throws {
        let app = try await enrolledApp(hasBiometrics: true)
        #expect(await [count("credentials"), count("devices"), count("grants")] == [2, 1, 0])
        #expect(try await app.handset.client.currentAccount() == nil)
        #expect(try await app.typing(in: app.signIn) + app.typing(in: app.approve) == ["face", "face"])
    }

    @Test(arguments: [UAFError.Code.userCancelled, .userLockout, .userNotEnrolled])
    func thePINStandsInForBiometricsThatFail(code: UAFError.Code) async throws {
        let app = try await enrolledApp(hasBiometrics: true)
        app.biometricFailure.withLock { $0 = code }
        #expect(try await app.typing(in: app.signIn) == ["face", "PIN 5", "cancelled"])
        #expect(try await app.typing(right, in: app.approve) == ["face", "PIN 5"])
        app.biometricFailure.withLock { $0 = nil }
        #expect(try await app.typing(in: app.signIn) == ["face"])
    }

    @Test(arguments: [true, false])
    func thePINRestoresABiometricKeyThatHasDied(bySignIn: Bool) async throws {
        let app = try await enrolledApp(hasBiometrics: true)
        let biometrics = try #require(app.handset.client.authenticators(of: app.key).first)
        let keyID = try #require(await biometrics.registrations(appID: server.issuer + "/uaf/facets").first).keyID
        try await SoftwareKeyStore(store: app.handset.secureHardware.withLock { $0 }).deleteKey(
            named: "uaf." + keyID.hex)
        let asked = try await app.typing(wrong, right) { try await bySignIn ? app.signIn() : app.approve() }
        #expect(asked == ["face", "PIN 5", "PIN 4", "face"])
        #expect(try await app.typing(in: app.approve) == ["face"])
        #expect(await [count("credentials"), count("grants")] == [2, bySignIn ? 1 : 0])
    }

    @Test func aUserWhoDeclinedBiometricsIsNotAskedAgainUntilTheyWish() async throws {
        let app = PINApp(Handset(server), hasBiometrics: true)
        app.biometricFailure.withLock { $0 = .userCancelled }
        #expect(try await app.typing(right) { try await app.enrol(ada) } == ["new PIN", "face"])
        app.biometricFailure.withLock { $0 = nil }
        #expect(try await app.typing(right, in: app.signIn) == ["PIN 5"])
        #expect(try await app.typing(right) { try await app.phone.addBiometrics() } == ["PIN 5", "face"])
        #expect(try await app.typing(in: app.signIn) == ["face"])
    }

    @Test func theBiometricKeySetsANewPIN() async throws {
        let app = try await enrolledApp(hasBiometrics: true)
        app.biometricFailure.withLock { $0 = .userLockout }
        try await lock(app)
        #expect(try await app.typing(new) { try await app.phone.resetPIN() } == ["face", "locked"])
        app.biometricFailure.withLock { $0 = nil }
        let status = try await app.phone.start()
        #expect(status.usernames == ["ada"] && status.lockedUsernames == ["ada"])
        #expect(try await app.typing(new) { try await app.phone.resetPIN() } == ["face", "new PIN"])
        app.biometricFailure.withLock { $0 = .userCancelled }
        #expect(try await app.typing(new, in: app.signIn) == ["face", "PIN 5"])
        #expect(await count("credentials") == 2)
    }

    @Test func anAttestedPhoneEnrolsBothKeysAndIsTakenOverWithItsPIN() async throws {
        let (root, folder) = try (TestAttestationRoot(), TemporaryFolder())
        try SystemFile.createIfMissing(folder.path + "/root.pem", contents: root.pem.bytes)
        let server = try await TestServer(
            #""attestation": {"extra_apple_roots": ["root.pem"]}"#, clients: Handset.clients, prepared: folder)
        let iPhone = SimulatedIPhone(appID: "ABCDE12345.com.example.bank", root: root, clock: server.clock)
        let app = PINApp(Handset(server, attestation: iPhone), hasBiometrics: true)
        #expect(try await app.typing(right) { try await app.enrol(server.addUser()) } == ["new PIN", "face"])
        #expect(try await app.typing(in: app.approve) == ["face"])
        try await iPhone.deleteAllKeys()
        server.clock.advance(seconds: 7200)
        app.biometricFailure.withLock { $0 = .userCancelled }
        let asked = try await app.typing(wrong, right, right, in: app.signIn)
        #expect(asked == ["face", "PIN 5", "PIN 4", "face", "PIN 5"])
    }
}

private struct Wrapped: UAFAuthenticator {
    let inner: AppSecretAuthenticator

    func info() async throws -> UAFAuthenticatorInfo { try await inner.info() }
    func registrations(appID: String) async throws -> [UAFRegistration] { try await inner.registrations(appID: appID) }
    func confirm(appID: String, keyID: [UInt8]) async throws { try await inner.confirm(appID: appID, keyID: keyID) }
    func deregister(appID: String, keyID: [UInt8]?) async throws {
        try await inner.deregister(appID: appID, keyID: keyID)
    }

    func register(_ username: String, attestationType: UInt16, context: UAFOperationContext) async throws
        -> UAFAssertionEnvelope
    {
        try await inner.register(username, attestationType: attestationType, context: context)
    }

    func authenticate(keyIDs: [[UInt8]], transaction: UAFTransaction?, context: UAFOperationContext) async throws
        -> UAFAssertionEnvelope
    {
        try await inner.authenticate(keyIDs: keyIDs, transaction: transaction, context: context)
    }
}
