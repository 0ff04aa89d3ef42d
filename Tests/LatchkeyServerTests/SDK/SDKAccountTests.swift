import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyKit
import LatchkeyTesting
import Testing

@Suite(.heavy) struct SDKAccountTests {
    let app: SDKApp
    let ada: Person
    let loginKey: PrivateKey

    init() async throws {
        loginKey = try PrivateKey(generating: .p256)
        let keys = JWKSet([.init(id: nil, algorithm: nil, key: loginKey.publicKey)]).json
        let login = JSON.Object(["issuer": "https://login.example.com", "jwks": keys, "create_users": true])
        app = SDKApp(try await TestServer(#""open_signup": true, "trusted_issuers": [\#(login.jsonText)]"#))
        ada = try await app.server.enrol()
    }

    /// Enrols a new passkey, sees that the invitation is spent, and returns the name under which the passkey signs in.
    private func accept(_ invitation: Invitation) async throws -> String? {
        let (client, passkey) = (try app.client(), SoftwarePasskey())
        try await client.enrolPasskey(invitation, using: passkey)
        #expect(
            try await app.refusal { try await client.enrolPasskey(invitation, using: SoftwarePasskey()) }
                == "invalid_token")
        return try await client.signIn(using: .passkey(passkey)).userInfo()["preferred_username"]?.string
    }

    @Test func linksSignUpAndTrustedJWTsEnrol() async throws {
        let link = try await app.server.admin("POST", "/users/\(ada.id)/invitations").string("link")
        #expect(try await accept(Invitation(scanned: link)) == "ada")
        #expect(try await accept(app.client().signUp(name: "bob")) != nil)
        let claims = JSON.Object([
            "iss": "https://login.example.com", "aud": app.server.issuer, "sub": "carol", "iat": app.server.now,
            "exp": app.server.now + 60,
        ])
        let jwt = try UnsignedJWT(.es256, header: JSON.Object(), claims: claims).signed(by: loginKey)
        #expect(try await accept(Invitation(trustedJWT: jwt)) == "carol")
    }

    @Test func aRecoveryCodeEnrolsOnce() async throws {
        let account = try await app.manage(as: ada)
        let codes = try await account.makeRecoveryCodes()
        #expect(try await accept(app.client().recover(code: codes[0])) == "ada")
        #expect(try await app.refusal { try await app.client().recover(code: codes[0]) } == "invalid_code")
        #expect(try await app.manage(as: ada).remainingRecoveryCodes() == codes.count - 1)
    }

    @Test func credentialsAreAddedNamedAndRemoved() async throws {
        let (account, passkey) = (try await app.manage(as: ada), SoftwarePasskey())
        (passkey.algorithm, passkey.isBackupEligible, passkey.isBackedUp) = (.eddsa, true, true)
        let id = try await account.addPasskey(name: "Phone", using: passkey)
        try await account.renameCredential(id: ada.credentialID, to: "Laptop")
        let listed = try await account.credentials().map { "\($0.name ?? "") \($0.isSynced)" }
        #expect(listed.sorted() == ["Laptop false", "Phone true"])
        try await account.removeCredential(id: id)
        #expect(try await app.refusal { try await account.removeCredential(id: ada.credentialID) } == "last_credential")
        try await account.removeCredential(id: ada.credentialID, evenIfLast: true)
        #expect(await app.server.admin("GET", "/users/\(ada.id)/credentials")["credentials"]?.array == [])
    }

    @Test func endingAGrantSignsItsAppOut() async throws {
        let (here, there) = try await (app.manage(as: ada), SDKApp(app.server).manage(as: ada))
        let other = try #require(try await here.grants().first { !$0.isCurrent })
        #expect(other.clientName == "Example App" && other.scopes.contains(.account))
        try await here.endGrant(id: other.id)
        #expect(try await app.refusal { try await there.credentials() } == "signed_out")
        #expect(try await here.grants().map(\.isCurrent) == [true])
    }

    @Test(arguments: [true, false])
    func aChangeAfterFiveMinutesNeedsAStepUp(isNative: Bool) async throws {
        let method: SignInMethod = isNative ? .passkey(ada.passkey) : .browser(app.browser(of: ada))
        let account = try await app.client().signIn(scopes: [.openID, .offlineAccess, .account], using: method)
        app.server.clock.advance(seconds: 600)
        let error = await #expect(throws: LatchkeyError.self) { try await account.addPasskey(using: SoftwarePasskey()) }
        try await account.stepUp(#require(error?.stepUp), using: method)
        try await account.addPasskey(using: SoftwarePasskey())
        #expect(try await account.credentials().count == 2)
    }
}
