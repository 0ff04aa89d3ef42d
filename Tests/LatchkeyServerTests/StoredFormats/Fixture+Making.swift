import LatchkeyTesting
import TestSupport
import Testing

@testable import LatchkeyServer

extension Fixture {
    private static let settings = """
        {
          "issuer": "\(TestServer.issuer)",
          "attestation": {"extra_android_roots": ["root.pem"], "extra_apple_roots": ["root.pem"]},
          "phone": {"webhook": {"url": "https://push.example.com", "secret": "\(TestServer.secret)"}},
          "clients": [
            {"client_id": "app", "first_party": true, "redirect_uris": ["com.example.app:/done"]},
            {"client_id": "bank", "first_party": true, "require_attestation": true,
             "ios": {"team_id": "TEAM", "bundle_id": "bank"},
             "android": {"package": "com.example.bank", "certificate_sha256": "\(signer.hex)"}},
            {"client_id": "payments", "type": "confidential", "client_secret": "\(TestServer.secret)",
             "grant_types": ["\(GrantType.ciba.rawValue)"]}
          ]
        }
        """

    /// Uses the product as a person would, and stops the server.
    static func make() async throws -> Fixture {
        let fixture = try Fixture(folder: TemporaryFolder())
        try fixture.write(settings, to: "latchkey.json")
        try fixture.write(TestServer.masterSecret, to: "secret")
        try await fixture.write(fixture.root().pem, to: "root.pem")
        let server = try await fixture.start()
        let ada = try await server.addUser(
            "ada", ["email": "ada@example.com", "external_id": "42", "groups": ["staff"]])
        let facts = try await JSON.Object(["time": server.now, "user_id": ada])
            .merging(useBrowser(as: ada, on: server))
            .merging(fixture.usePhones(as: ada, on: server))
            .merging(administer(ada, on: server))
        let lines = facts.members.map { "  \($0.name.jsonText): \($0.value.jsonText)" }
        try fixture.write("{\n" + lines.joined(separator: ",\n") + "\n}", to: "facts.json")

        _ = try await fixture.backup().take(of: server.database, at: server.now)
        await server.database.close()
        return fixture
    }

    func backup() throws -> Backup {
        let secrets = try ServerSecrets(adminToken: TestServer.adminToken, master: text("secret"))
        return try Backup(path: path("backup.sqlite"), keys: secrets.backupKeys) { _ in }
    }

    private static func administer(_ userID: String, on server: TestServer) async throws -> JSON.Object {
        let (kept, ended) = try await (
            server.apiToken(.auditor, named: "kept"), server.apiToken(.admin, named: "ended")
        )
        try #require(await server.admin("DELETE", "/tokens/" + ended.id).status == 204)
        return try await JSON.Object([
            "invitation": server.invite(userID), "api_token": kept.secret, "ended_api_token": ended.secret,
            "sign_in_records": server.signInRecords(),
        ])
    }

    private static func useBrowser(as userID: String, on server: TestServer) async throws -> JSON.Object {
        let key = try PrivateKey(generating: .p256)
        let invitation = try await server.invite(userID)
        try await KeptPasskey(key: key, userID: userID, signCount: 0).register(on: server, invitation: invitation)

        let signedIn = try await KeptPasskey(key: key, userID: userID, signCount: 5).signIn(to: server)
        let cookie = try #require(signedIn.headers["Set-Cookie"]?.split(atByte: ";").first)
        func code() async throws -> String {
            let form = TestServer.request.with([
                "redirect_uri": "com.example.app:/done", "scope": "openid account offline_access",
            ])
            let page = await server.get(form.appended(to: "/authorize"), headers: ["Cookie": cookie])
            let consent = page.hiddenFields.with(["decision": "allow"])
            return try await server.post("/authorize/resume", consent, headers: ["Cookie": cookie]).code()
        }
        let (usedCode, revoked) = try await (code(), server.redeem(code()).string("refresh_token"))
        _ = try await server.redeem(usedCode).string("access_token")
        _ = await server.post("/revoke", ["client_id": "app", "token": revoked])
        let tokens = try await server.refresh(server.redeem(code()).string("refresh_token"))
        return try await JSON.Object([
            "passkey": key.pkcs8().base64URL, "cookie": cookie, "access_token": tokens.string("access_token"),
            "refresh_token": tokens.string("refresh_token"), "revoked_refresh_token": revoked, "code": code(),
            "used_code": usedCode, "used_invitation": invitation,
            "recovery_code": server.recoveryCode(bearer: tokens.string("access_token")),
        ])
    }

    private func usePhones(as userID: String, on server: TestServer) async throws -> JSON.Object {
        var facts = JSON.Object()
        for kind in Phone.allCases {
            let (client, phone, key) = try await app(on: kind, of: server)
            try await phone.setPushDestination(.webhook(kind.rawValue))
            facts[kind.rawValue] = try await phone.open(server.link(for: userID)).enrol().deviceID?.json
            _ = try await client.signIn(using: .deviceKey(key))
        }
        // The server keeps the count of this wrong PIN.
        keypad.script.withLock { $0 = [Keypad.wrongPIN, nil] }
        let iPhone = try await app(on: .iphone, of: server)
        await #expect(throws: UAFError.self) { try await iPhone.client.signIn(using: .deviceKey(iPhone.key)) }
        facts["pin_attempts_left"] = 4.json

        let id = try await server.approval(["fields": TestServer.fields.jsonText])
        let offer = try await app(on: .plain, of: server).phone.open(id: id)
        try #require(offer.fields == TestServer.fields)
        try await offer.approve()
        facts["receipt"] = try await server.poll(id).string("approval_receipt").json
        return facts
    }

    private func write(_ text: String, to name: String) throws {
        try Data((text.trimmed + "\n").utf8).write(to: URL(fileURLWithPath: path(name)))
    }
}
