import TestSupport
import Testing

@testable import LatchkeyServer

@Suite(.heavy) struct LanguageTests {
    @Test(
        arguments: [
            (nil, nil, "en"), (nil, "de-CH, en;q=0.8", "de"), (nil, "fr, en;q=0.4, DE;q=0.5", "de"),
            (nil, "de;q=0, *", "en"), ("fr de", "en", "de"),
            ("en", "de", "en"), ("fr", "de", "de"), (nil, ";;,q=,de;q=nan", "en"),
        ] as [(String?, String?, String)])
    func uiLocalesComesBeforeTheBrowsersLanguages(uiLocales: String?, accepted: String?, expected: String) async throws
    {
        let url = TestServer.request.with(["redirect_uri": "com.example.app:/done", "ui_locales": uiLocales]).appended(
            to: "/authorize")
        let page = try await TestServer().get(url, headers: accepted.map { ["Accept-Language": $0] } ?? [:])
        #expect(page.attribute("lang") == expected)
        #expect(
            page.text.contains(expected == "de" ? "Mit Passkey anmelden" : "Sign in with a passkey")
                && !page.text.contains("[["))
    }

    @Test func theLanguageLastsThroughTheFlowAndItsErrors() async throws {
        let server = try await TestServer()
        let browser = TestBrowser(server)
        let consent = try await browser.signIn(server.enrol(), on: browser.authorize(["ui_locales": "de"]))
        #expect(
            consent.text.contains("Weiter zu <bdi>Example App</bdi>?")
                && consent.text.contains("<li>Angemeldet bleiben</li>"))
        #expect(
            await browser.authorize(["ui_locales": "de", "client_id": "nobody"]).text.contains(
                "Diese Anfrage lässt sich nicht verwenden"))
        let stale = try await browser.submit(consent, ["form_token": "stale"])
        #expect(stale.isErrorPage && stale.attribute("lang") == "de")
        #expect(await browser.authorize().text.contains("Continue to <bdi>Example App</bdi>?"))
    }

    @Test(arguments: [
        ("Se connecter", true), ("<script>x</script>", false), ("{{brand}}", false), (#"a\" onclick=\"x"#, false),
    ])
    func anOperatorAddsALanguageButNoMarkup(translation: String, isAccepted: Bool) throws {
        let folder = try TemporaryFolder()
        try SystemFile.createIfMissing(folder.path + "/fr.json", contents: #"{"Sign in": "\#(translation)"}"#.bytes)
        let settings = try? Settings(JSON.Object(["translations": ["fr.json"]]), folder: folder.path)
        #expect(settings?.languages.all["fr"]?.text("Sign in") == (isAccepted ? translation : nil))
    }
}
