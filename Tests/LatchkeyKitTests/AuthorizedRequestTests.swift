import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import TestSupport
import Testing

@testable import LatchkeyKit

struct AuthorizedRequestTests {
    let fake: FakeProvider

    init() throws { fake = try FakeProvider() }

    private var authorizations: [String?] { fake.requests("/orders").map { $0.headers["Authorization"] } }

    @Test func proofsNameTheRequestTheTokenAndTheServersNonce() async throws {
        fake.tampering.metadata = FakeProvider.dpop
        let account = try await fake.signIn()
        for _ in 0..<2 { #expect(try await account.send(fake.orders).status == 200) }
        let proofs = try fake.requests("/orders").compactMap { try $0.proof() }
        let expected = JSON.Object([
            "htm": "GET", "htu": "https://api.example/orders", "iat": fake.clock.now.unixSeconds - 2, "nonce": "first",
            "ath": "access-1".bytes.sha256.base64URL, "jkt": fake.authorization["dpop_jkt"],
        ])
        #expect(proofs.last?.tampered(try object(#"{"jti":null}"#)) == expected)
        #expect(proofs.first?["nonce"] == nil, "one origin's nonce is not shown to another")
        #expect(Set(proofs.map { $0["jti"]?.string }).count == 3)
        #expect(authorizations == Array(repeating: "DPoP access-1", count: 3))
    }

    @Test func aServerThatAlwaysWantsANewNonceIsAskedTwice() async throws {
        fake.tampering.metadata = FakeProvider.dpop
        let account = try await fake.signIn()
        // The state holds this closure, which holds the state.
        defer { fake.tampering = .init() }
        fake.tampering.reply = { [state = fake.state] _, response in
            state.withLock { $0.dpopNonce += "x" }
            return response
        }
        #expect(try await account.send(fake.orders).status == 401)
        #expect(authorizations.count == 2)
    }

    @Test func dpopCanBeTurnedOff() async throws {
        fake.tampering.metadata = FakeProvider.dpop
        _ = try await fake.client { $0.usesDPoP = false }.signIn(using: fake.browser).send(fake.orders)
        #expect(authorizations == ["Bearer access-1"] && fake.authorization["dpop_jkt"] == nil)
    }

    @Test func aLostKeyMeansSigningInAgain() async throws {
        fake.tampering.metadata = FakeProvider.dpop
        let store = MemoryStateStore()
        _ = try await fake.signIn(store: store)
        let restored = try fake.client(store: store) { $0.keyStore = SoftwareKeyStore(store: MemoryStateStore()) }
        #expect(await failure { try await restored.currentAccount()?.send(fake.orders) } == "signed_out")
    }

    @Test func aRefusedTokenIsReplacedOnce() async throws {
        let (account, refusal) = (try await fake.signIn(), HTTPResponse.challenge(#"Bearer error="invalid_token""#))
        fake.script("/orders", refusal, refusal, HTTPResponse(status: 403))
        #expect(try await [account.send(fake.orders).status, account.send(fake.orders).status] == [401, 403])
        #expect(authorizations == ["Bearer access-1", "Bearer access-2", "Bearer access-2"])
    }

    @Test func noTokenTravelsOverPlainHTTP() async throws {
        let account = try await fake.signIn()
        #expect(await failure { try await account.send(HTTPRequest(url: "http://api.example/orders")) } == "insecure")
        #expect(authorizations.isEmpty)
    }

    @Test func eachResourceGetsItsOwnToken() async throws {
        let apis = ["https://a.example", "https://b.example"]
        let account = try await fake.signIn(options: SignInOptions(resources: apis))
        for resource in [apis[1], nil, apis[1]] { _ = try await account.send(fake.orders, resource: resource) }
        _ = try await account.userInfo()
        #expect(authorizations == ["Bearer access-2", "Bearer access-1", "Bearer access-2"])
        #expect(fake.requests("/token").map { $0.form.all("resource") } == [apis, [apis[1]], [fake.issuer]])
    }

    @Test func userInfoAboutSomebodyElseIsRefused() async throws {
        let account = try await fake.signIn()
        fake.state.withLock { $0.subject = "eve" }
        #expect(await failure { try await account.userInfo() } == "different_user")
    }

    @Test func aStepUpCarriesTheDemandAndKeepsTheUser() async throws {
        let account = try await fake.signIn()
        fake.script(
            "/orders",
            .challenge(#"Bearer error="insufficient_user_authentication", max_age=5, acr_values="a b", scope="pay""#))
        let error = await #expect(throws: LatchkeyError.self) { try await account.send(fake.orders) }
        let demand = try #require(error?.stepUp)
        fake.tampering.claims = try object(#"{"acr":"b"}"#)
        try await account.stepUp(demand, using: fake.browser)
        #expect(
            ["max_age", "acr_values", "scope"].map { fake.authorization[$0] } == [
                "5", "a b", "openid profile offline_access pay",
            ])
        fake.state.withLock { $0.subject = "eve" }
        #expect(await failure { try await account.stepUp(demand, using: fake.browser) } == "different_user")
        #expect(try await account.accessToken().value == "access-2")
    }

    @Test(arguments: [
        (#"{"acr":"weak"}"#, "{}"), ("{}", "{}"), (#"{"acr":"strong","auth_time":1}"#, "{}"),
        (#"{"acr":"strong"}"#, #"{"scope":"openid"}"#), (#"{"acr":"strong"}"#, #"{"id_token":null}"#),
    ])
    func aStepUpThatFallsShortChangesNothing(claims: String, reply: String) async throws {
        let account = try await fake.signIn()
        (fake.tampering.claims, fake.tampering.tokenReply) = try (object(claims), object(reply))
        let demand = StepUp(maximumAge: .seconds(60), acrValues: ["strong"], scopes: ["pay"])
        for method in [fake.browser, .deviceCode { _ in }] {
            #expect(await failure { try await account.stepUp(demand, using: method) } != nil)
        }
        #expect(try await account.accessToken().value == "access-1")
    }

    @Test func storageOfANewerVersionIsLeftAloneAndDamageIsMended() async throws {
        let store = MemoryStateStore()
        let (client, newer) = (try fake.client(store: store), #"{"version":2}"#.bytes)
        store.write(client.sessions.name, newer)
        #expect(await failure { try await client.signIn(using: fake.browser) } == "newer_storage")
        #expect(store.read(client.sessions.name) == newer && fake.requests("/authorize").isEmpty)
        store.write(client.sessions.name, [0xFF])
        #expect(try await client.signIn(using: fake.browser).subject == "ada")
    }

    @Test func secretsStayOutOfDescriptions() async throws {
        let account = try await fake.signIn()
        var text = ""
        for value in try await [account, account.accessToken(), Invitation(token: "access-1")] as [Any] {
            dump(value, to: &text)
            text += "\(value) \(String(reflecting: value))"
        }
        #expect(!text.contains("access-1") && !text.contains("refresh-1"))
    }
}
