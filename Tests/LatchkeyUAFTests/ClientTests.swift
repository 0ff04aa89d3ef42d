import LatchkeyCore
import LatchkeyUAF
import LatchkeyVerify
import Testing

struct ClientTests {
    let phone = Phone()

    @Test func registersSignsInConfirmsAndDeregisters() async throws {
        let key = try await phone.signIn(phone.enrol())
        let payment = try UAFChallenge.confirmation(of: [UAFTransaction(text: "Pay 250.00 EUR to Müller GmbH")])
        #expect(try await phone.signIn(key, challenge: payment).signCounter == 2)
        #expect(phone.user.withLock { $0.shown } == ["Pay 250.00 EUR to Müller GmbH"])
        phone.user.withLock { $0.agrees = false }
        #expect(await outcome { try await phone.signIn(key, challenge: payment) } == .userCancelled)
        let removal = try UAFMessage(Phone.party.deregistrationRequest([key.name]))
        #expect(try await phone.client.processUAFOperation(removal, from: Phone.caller) == UAFMessage(""))
        #expect(phone.keyStorage.isEmpty)
        #expect(await outcome { try await phone.signIn(key) } == .noSuitableAuthenticator)
    }

    static let spoiltRequests: [(String, String, UAFError.Code)] = [
        (#""major":1"#, #""major":2"#, .unsupportedVersion), (#""minor":2"#, #""minor":1"#, .protocolError),
        (#""ada""#, #""""#, .protocolError), (#""sealed""#, "null", .protocolError), ("Reg", "reg", .protocolError),
        (#""challenge":""#, #""challenge":"AA","x":""#, .protocolError), ("[{", "[", .protocolError),
        ("4C4B#0001", "4C4B#0009", .noSuitableAuthenticator), (Phone.appID, "ios:bundle-id:other", .untrustedFacetID),
        (Phone.appID, "http://id.example.com/uaf/facets", .untrustedFacetID),
        (#""op":"#, #""exts":[{"id":"x","data":"","fail_if_unknown":true}],"op":"#, .protocolError),
    ]

    @Test(arguments: spoiltRequests)
    func aSpoiltRequestAsksAndStoresNothing(old: String, new: String, code: UAFError.Code) async throws {
        let message = try UAFMessage(Phone.registration().uafProtocolMessage.replacing(old, with: new))
        #expect(await outcome { try await phone.client.checkPolicy(message, from: Phone.caller) } == code)
        #expect(await outcome { try await phone.client.processUAFOperation(message, from: Phone.caller) } == code)
        #expect(phone.storage.isEmpty && phone.keyStorage.isEmpty && phone.user.withLock { $0.requests.isEmpty })
    }

    @Test(arguments: [(1200, [false]), (1202, [true]), (1491, [true]), (1500, [true]), (1401, []), (1496, [])])
    func aRegistrationIsPendingUntilItsVerdict(status: Int, pending: [Bool]) async throws {
        try await phone.enrol(verdict: UAFStatus(rawValue: status))
        #expect(try await phone.keys().map(\.isPending) == pending)
        #expect(phone.keyStorage.isEmpty == pending.isEmpty)
    }

    @Test(arguments: [(1200, [false]), (1498, [true]), (1401, [true]), (1481, [true])])
    func aSignInSettlesAKeyWhoseVerdictWasLost(status: Int, pending: [Bool]) async throws {
        try await phone.enrol(verdict: nil)
        let response = try await phone.client.processUAFOperation(Phone.authentication(), from: Phone.caller)
        try await phone.client.notifyUAFResult(.ok, for: UAFMessage(response.uafProtocolMessage + " "))
        try await phone.client.notifyUAFResult(UAFStatus(rawValue: status), for: response)
        #expect(try await phone.keys().map(\.isPending) == pending)
    }

    @Test func aKeyThatIsCalledUnknownIsKeptAndTheAccountsOthersGetTheirTurn() async throws {
        let (old, new) = try await (phone.enrol(), phone.enrol(verdict: nil))
        let client = phone.client
        for expected in [old, new, old, new] {
            let response = try await client.processUAFOperation(Phone.authentication(), from: Phone.caller)
            #expect(try UAFResponse(parsing: response.uafProtocolMessage).keyNames == [expected.name])
            try await client.notifyUAFResult(.unknownKeyID, for: response)
        }
    }

    @Test func onlyAConfirmedKeyReplacesTheOldOne() async throws {
        let old = try await phone.enrol()
        try await phone.enrol(verdict: .unacceptableKey)
        try await phone.enrol(verdict: nil)
        try await phone.signIn(old)
        let new = try await phone.enrol()
        #expect(try await phone.keys().map(\.keyID) == [new.name.keyID])
    }

    @Test func overlappingRegistrationsKeepTheKeyThatTheServerTook() async throws {
        let first = try await phone.client.processUAFOperation(Phone.registration(), from: Phone.caller)
        let second = try await phone.client.processUAFOperation(Phone.registration(), from: Phone.caller)
        try await phone.client.notifyUAFResult(.ok, for: first)
        #expect(try await phone.keys().map(\.isPending) == [false, true])
        try await phone.client.notifyUAFResult(.unauthorized, for: second)
        #expect(
            try await phone.keys().map(\.keyID) == UAFResponse(parsing: first.uafProtocolMessage).keyNames.map(\.keyID))
    }

    @Test func severalAccountsShareADevice() async throws {
        let (ada, bob) = try await (phone.enrol("ada"), phone.enrol("bob"))
        #expect(await outcome { try await phone.signIn(ada, bob) } == .userCancelled)
        #expect(await outcome { try await phone.signIn(ada, bob, account: "eve") } == .noSuitableAuthenticator)
        #expect(try await phone.signIn(ada, bob, account: "ada").owner == "ada")
        let stepUp = try await phone.client.processUAFOperation(Phone.authentication(keys: [ada]), from: Phone.caller)
        #expect(try UAFResponse(parsing: stepUp.uafProtocolMessage).keyNames == [ada.name])
        phone.user.withLock { $0.account = "bob" }
        #expect(try await phone.signIn(ada, bob).owner == "bob")
        let again = try Phone.party.registrationRequest(
            .registration(), username: "ada", existingKeys: [ada.name], serverData: nil)
        #expect(
            await outcome { try await phone.client.checkPolicy(UAFMessage(again), from: Phone.caller) }
                == .noSuitableAuthenticator)
    }

    @Test(arguments: [(Phone.appID, "4C4B#0001", 0), (Phone.appID, "4C4B#0002", 2), (Phone.appID, "", 0), ("", "", 2)])
    func aWildcardStaysWithinItsAppIDAndModel(appID: String, model: String, left: Int) async throws {
        _ = try await (phone.enrol("ada"), phone.enrol("bob"))
        let request = try UAFRelyingParty(appID: appID, facets: [])
            .deregistrationRequest([], scope: AAID(model).map { .model($0) } ?? .everything)
        _ = try await phone.client.processUAFOperation(UAFMessage(request), from: Phone.caller)
        #expect(try await phone.keys().count == left)
    }

    @Test func aRegistrationOfTwoThatFailsHalfWayLeavesNoKey() async throws {
        var party = Phone.party
        party.policy = try UAFPolicy(
            json: object(#"{"accepted": [[{"aaid": ["4C4B#0001"]}, {"aaid": ["4C4B#0002"]}]]}"#))
        let request = try party.registrationRequest(.registration(), username: "ada", existingKeys: [], serverData: nil)
        let client = phone.client([phone.pin, phone.authenticator(.password)])
        phone.willType(Phone.pin, nil)
        #expect(
            await outcome { try await client.processUAFOperation(UAFMessage(request), from: Phone.caller) }
                == .userCancelled)
        #expect(phone.storage.isEmpty && phone.keyStorage.isEmpty)
    }

    @Test func discoveryCanBeLocalisedAndRefused() async throws {
        var pin = phone.pin
        pin.label = UAFAuthenticatorInfo.Label(title: "Geheimzahl")
        #expect(try await phone.client([pin]).discover().authenticators.map(\.label.description) == ["Geheimzahl"])
        try await phone.client.setDiscoverable(false)
        #expect(try await phone.client.discover().authenticators.isEmpty)
        try await phone.client.checkPolicy(Phone.authentication(), from: Phone.caller)
        try await phone.signIn(phone.enrol())
    }

    @Test func biometricsGuardAKeyOnlyWhileTheyAreTheSame() async throws {
        let sensor = FakeBiometrics()
        let keys = SoftwareKeyStore(store: phone.keyStorage)
        let client = phone.client([PlatformAuthenticator(verifier: sensor, keys: keys, store: phone.storage)])
        let key = try await phone.signIn(phone.enrol(with: client), with: client)
        sensor.failure.withLock { $0 = .userNotResponsive }
        #expect(await outcome { try await phone.signIn(key, with: client) } == .userNotResponsive)
        sensor.failure.withLock { $0 = nil }
        sensor.fingers.withLock { $0 = nil }
        #expect(await outcome { try await phone.enrol(with: client) } == .userNotEnrolled)
        sensor.fingers.withLock { $0 = [1, 2] }
        #expect(await outcome { try await phone.signIn(key, with: client) } == .keyDisappearedPermanently)
        #expect(phone.keyStorage.isEmpty)
    }

    @Test(arguments: [("text/plain", "Pay \u{202E}5"), ("text/html", "Pay 5")])
    func aTransactionThatCannotBeShownIsNotSigned(type: String, text: String) async throws {
        try await phone.enrol()
        let transaction = JSON.Object(["contentType": type, "content": text.bytes.base64URL]).jsonText
        let request = try Phone.authentication().uafProtocolMessage
            .replacing(#""policy""#, with: #""transaction":[\#(transaction)],"policy""#)
        let code = await outcome { try await phone.client.processUAFOperation(UAFMessage(request), from: Phone.caller) }
        #expect(code == .invalidTransactionContent)
    }

    static let asmStatuses: [(Int, UAFError.Code)] = [
        (1, .unknown), (2, .authenticatorAccessDenied), (3, .userCancelled), (0x0B, .noSuitableAuthenticator),
        (0x0F, .insufficientAuthenticatorResources), (0x10, .userLockout), (0x77, .unknown),
    ]

    @Test(arguments: asmStatuses)
    func anExternalModulesStatusBecomesAnErrorCode(status: Int, code: UAFError.Code) async throws {
        let described = try await phone.authenticator(.password).info().json.requireObject("the info")
            .merging(JSON.Object(["authenticatorIndex": 1, "asmVersions": [UAFVersion(1, 0)]]))
        let info = JSON.Object(["statusCode": 0, "responseData": JSON.Object(["Authenticators": [described]])]).jsonText
        let module = ExternalASM(clock: phone.clock) {
            $0.contains(#""Register""#) ? #"{"statusCode": \#(status)}"# : info
        }
        let external = try await module.authenticators()
        #expect(await outcome { try await phone.enrol(with: phone.client(external)) } == code)
        let withFallback = await outcome { try await phone.enrol(with: phone.client(external + [phone.pin])) }
        #expect(withFallback == (code == .insufficientAuthenticatorResources ? .noError : code))
    }
}
