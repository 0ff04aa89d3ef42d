import TestSupport
import Testing

@testable import LatchkeyServer

/// Settings that are read rightly, followed to what they change.
@Suite(.heavy) struct SettingEffectTests {
    /// The rules that differ from a policy with no settings.
    private func changes(_ members: String) throws -> [String] {
        func rules(_ members: String) throws -> [String] {
            let object = try JSON(parsingRelaxed: "{\(members)}").requireObject("the policy")
            let policy = try SettingsReader(object, variables: [:], folder: nil).read(
                with: AttestationPolicy.init(reader:))
            return [("ios", policy.apple as Any), ("android", policy.android as Any)].flatMap { platform, rules in
                Mirror(reflecting: rules).children.map { "\(platform).\($0.label ?? "") \($0.value)" }
            }
        }
        let defaults = try rules("")
        return try rules(members).filter { !defaults.contains($0) }
    }

    @Test(arguments: [
        (#""android": {"require_verified_boot": false}"#, "android.requiresVerifiedBoot false"),
        (#""android": {"require_strong_integrity": true}"#, "android.requiresStrongIntegrity true"),
        (#""android": {"require_play_license": true}"#, "android.requiresPlayLicense true"),
        (#""ios": {"allow_unreported_build": true}"#, "ios.allowsUnreportedBuild true"),
        (#""ios": {"require_full_security_on_mac": false}"#, "ios.requiresFullSecurityOnMac false"),
        (#""ios": {"minimum_app_version": "2.10"}"#, "ios.minimumAppVersion Optional(2.10)"),
    ])
    func aPolicySettingChangesItsOwnRuleAlone(members: String, rule: String) throws {
        #expect(try changes(members) == [rule])
    }

    @Test func aBrowserSignInLastsAsLongAsTheSettingSays() async throws {
        let server = try await TestServer(#""lifetimes": {"browser_session": 600}"#)
        let browser = TestBrowser(server)
        let reply = try await browser.send(.post("/signin", json: browser.assertion(server.enrol())))
        var mustSignIn: [Bool] = []
        for pause in [599.0, 1] {
            server.clock.advance(seconds: pause)
            mustSignIn.append(await browser.authorize().isSignInPage)
        }
        #expect(mustSignIn == [false, true] && reply.headers["Set-Cookie"]?.contains("Max-Age=600;") == true)
    }

    @Test func aWebhookIsSignedWithTheSecretInItsFile() throws {
        let (folder, key) = (try TemporaryFolder(), Random.bytes(32))
        try SystemFile.createIfMissing(folder.path + "/hook", contents: "whsec_\(key.base64)\r\n".bytes)
        let members = try JSON(parsingRelaxed: #"{"webhooks": {"url": "https://a.example/", "secret_file": "hook"}}"#)
        let settings = try Settings(members.requireObject("settings"), folder: folder.path)
        let sent = settings.operations.webhooks.map { $0.request(id: "id", body: "{}".bytes, at: 7) }
        let signature = "v1," + Hash.sha256.hmac("id.7.{}".bytes, key: key).base64
        #expect(sent.first?.headers["webhook-signature"] == signature)
    }

    @Test func theFileMayBeSavedAsWindowsEditorsSaveIt() throws {
        let text = "// Ours\r\n{\"brand\": {\"name\": \"Zoë €\"}}\r\n"
        let marked = "\u{FEFF}" + text
        let forms: [[UInt8]] = [
            marked.bytes, marked.utf16.flatMap(\.littleEndianBytes), marked.utf16.flatMap(\.bigEndianBytes),
        ]
        let folder = try TemporaryFolder()
        for (index, bytes) in forms.enumerated() {
            let path = "\(folder.path)/\(index).json"
            try SystemFile.createIfMissing(path, contents: bytes)
            #expect(try Settings(file: path, variables: [:]).brand.name == "Zoë €", "form \(index)")
        }
    }
}
