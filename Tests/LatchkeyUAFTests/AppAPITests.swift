import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyUAF
import LatchkeyVerify
import Testing

private func registrationCall(origin: String? = nil) throws -> UAFCall {
    try .operation(Phone.registration(), channelBinding: UAFChannelBinding(), origin: origin)
}

struct XCallbackTests {
    let phone = Phone()
    let app = XCallbackRequester(scheme: "bank", responders: ["org.client"])

    private func reply(to url: String, from source: String? = "com.example.bank") async throws -> String? {
        try await XCallbackResponder(client: phone.client, browsers: ["org.browser"]).reply(
            to: url, sourceApplication: source)
    }

    private func run(_ call: UAFCall, from source: String? = "com.example.bank") async throws -> UAFCallResult {
        try await app.result(from: reply(to: app.url(for: call), from: source) ?? "", sourceApplication: "org.client")
    }

    @Test func allSevenTypes() async throws {
        #expect(try await run(.discover).discovery?.authenticators.map(\.traits.aaid) == [Draft.model])
        #expect(await outcome { try await run(.checkPolicy(Phone.authentication())) } == .noSuitableAuthenticator)
        let response = try #require(try await run(registrationCall()).message)
        #expect(try await reply(to: app.url(for: .completionStatus(.ok, for: response))) == nil)
        #expect(try await phone.keys().map(\.isPending) == [false])
        _ = try await run(.checkPolicy(Phone.authentication()))
    }

    static let callers: [(String?, String?, UAFError.Code)] = [
        (nil, nil, .untrustedFacetID), ("com.evil", nil, .untrustedFacetID),
        ("com.example.bank", "https://www.example.com", .untrustedFacetID),
        ("org.browser", "https://www.example.com", .noError),
        ("org.browser", "https://evil.example", .untrustedFacetID),
        ("org.browser", "http://www.example.com", .insecureTransport),
        ("org.browser", Phone.facet.description, .insecureTransport),
    ]

    @Test(arguments: callers)
    func theCallerComesFromTheSystem(source: String?, origin: String?, code: UAFError.Code) async {
        #expect(await outcome { try await run(registrationCall(origin: origin), from: source) } == code)
    }

    @Test func anAnswerCountsOnceAndOnlyFromAListedClient() async throws {
        let (first, second) = try (app.url(for: .discover), app.url(for: .discover))
        #expect(Set(first.split(separator: "&")).intersection(second.split(separator: "&")).count == 2)
        let answer = try #require(try await reply(to: first))
        let tries: [(String, String?, UAFError.Code)] = [
            (answer, "org.evil", .protocolError), (answer, nil, .protocolError),
            (answer.replacing("DISCOVER", with: "CHECK_POLICY"), "org.client", .protocolError),
            (answer.replacing("?state=", with: "&state="), "org.client", .noError),
            (answer, "org.client", .protocolError),
        ]
        for (url, source, code) in tries {
            #expect(await outcome { try app.result(from: url, sourceApplication: source) } == code)
        }
    }

    @Test(arguments: [
        ("=bank:", "=https:"), ("&key=", "&key=AAAA"), ("&state=", "&x="), ("_RESULT", ""), ("Fido", "x"),
    ])
    func aBrokenURLIsNotActedOn(old: String, new: String) async throws {
        let url = try app.url(for: registrationCall()).replacing(old, with: new)
        #expect(await outcome { try await reply(to: url) } == .protocolError)
        #expect(phone.keyStorage.isEmpty)
    }
}

struct IntentTests {
    static let bank = IntentResponder.CallingApp(signingCertificate: [1, 2])
    let phone = Phone()
    let app = IntentRequester(responders: ["org.client", "org.other"])

    private func answer(
        _ call: UAFCall, from caller: IntentResponder.CallingApp? = bank, by component: String = "org.client/.Main"
    )
        async -> UAFIntent?
    {
        await IntentResponder(client: phone.client, componentName: component).result(
            for: app.intent(for: call), from: caller)
    }

    @Test func allSevenTypes() async throws {
        #expect(app.intent(for: .discover).strings == ["UAFIntentType": "DISCOVER"])
        #expect(
            try await app.result(from: answer(.discover), answering: .discover).discovery?.clientVendor == "Latchkey")
        let refusal = try await answer(.checkPolicy(Phone.authentication()))
        #expect(refusal?.strings == ["UAFIntentType": "CHECK_POLICY_RESULT", "componentName": "org.client/.Main"])
        #expect(refusal?.shorts == ["errorCode": 5] && refusal?.resultCode == 0)
        let call = try registrationCall()
        let response = try #require(try await app.result(from: answer(call), answering: call).message)
        #expect(
            try UAFResponse(parsing: response.uafProtocolMessage).facet == .android(certificateSHA256: [1, 2].sha256))
        #expect(await answer(.completionStatus(.ok, for: response), from: nil) == nil)
        #expect(try await phone.keys().map(\.isPending) == [false])
    }

    @Test func anOriginNeedsThePermission() async throws {
        let browser = IntentResponder.CallingApp(signingCertificate: [9], permissions: [UAFIntent.browserPermission])
        let web = try registrationCall(origin: "https://www.example.com")
        let cases = try [(web, Self.bank, 7), (web, nil, 7), (registrationCall(), browser, 7), (web, browser, 0)]
        for (call, caller, code) in cases {
            #expect(await answer(call, from: caller)?.shorts["errorCode"] == Int16(code))
        }
    }

    /// 6.4: a service is bound by name, so even the first Intent is explicit and nobody else may answer it.
    @Test func theAIDLServiceIsNamedFromTheFirstIntentOn() async throws {
        let (name, call) = try ("org.client/.Service", registrationCall())
        let app = IntentRequester(responders: ["org.client", "org.other"], component: name)
        #expect(app.intent(for: call).component == name)
        for other in ["org.other/.Service", "org.client/.Main"] {
            let code = await outcome { try await app.result(from: answer(.discover, by: other), answering: .discover) }
            #expect(code == .protocolError)
        }
        let service = IntentResponder(client: phone.client, componentName: name)
        let reply = await service.result(for: app.intent(for: call), from: Self.bank)
        let response = try #require(try app.result(from: reply, answering: call).message)
        let unanswered = await service.result(
            for: app.intent(for: .completionStatus(.ok, for: response)), from: Self.bank)
        #expect(try await phone.keys().map(\.isPending) == [false] && unanswered == nil)
    }

    @Test func theFirstListedClientIsPinned() async {
        let senders: [(String, UAFError.Code)] = [
            ("org.evil/.Main", .protocolError), ("org.client/.Main", .noError), ("org.other/.Main", .protocolError),
            ("org.client/org.client.Main", .noError),
        ]
        for (component, code) in senders {
            #expect(
                await outcome { try await app.result(from: answer(.discover, by: component), answering: .discover) }
                    == code)
        }
        #expect(app.intent(for: .discover).component == "org.client/org.client.Main")
    }
}

struct WebBridgeTests {
    @Test(arguments: [
        ("https://www.example.com", "https://www.example.com", true, [1, 0]),
        ("https://www.example.com", "https://www.example.com", false, [2]),
        ("http://www.example.com", "http://www.example.com", true, [2]),
        ("https://www.example.com", "https://evil.example", true, [7]),
        ("https://evil.example", "https://evil.example", true, [7]), ("null", "https://www.example.com", true, [2]),
    ])
    func theHostsViewOfTheFrameDecides(origin: String, top: String, isClean: Bool, codes: [Int]) async throws {
        let posted = try JSON.Object([
            "id": "\");alert(1)//", "type": "UAF_OPERATION", "message": Phone.registration().jsonText,
            "origin": "https://www.example.com",
        ])
        let scripts = Locked<[String]>([])
        let frame = UAFWebBridge.Frame(origin: origin, topOrigin: top, hasOnlySecureContent: isClean)
        await UAFWebBridge(client: Phone().client).handle(posted.jsonText, from: frame) { script in
            scripts.withLock { $0.append(script) }
        }
        let answers = try scripts.withLock { $0 }.map { script in
            try object(JSON(parsing: script.split(separator: "Answer(")[1].dropLast(2).utf8).string ?? "")
        }
        #expect(answers.map { $0["errorCode"] } == codes.map(\.json))
        #expect(answers.allSatisfy { $0["id"] == posted["id"] })
    }
}
