import LatchkeyVerify
import Testing

@Suite(.heavy) struct AccessTokenVerifierTests {
    static let url = TestServer.api + "/orders"

    let server: TestServer
    let ada: Person
    let verifier: AccessTokenVerifier

    init() async throws {
        server = try await TestServer()
        ada = try await server.enrol()
        verifier = AccessTokenVerifier(
            issuer: server.issuer, audience: TestServer.api, transport: server, clock: server.clock)
    }

    func token(key: ProofKey? = nil) async throws -> String {
        try await server.signIn(ada, ["scope": "orders", "resource": TestServer.api], key: key).string("access_token")
    }

    func bearer(_ token: String) -> HTTPRequest {
        HTTPRequest(url: Self.url, headers: ["Authorization": "Bearer " + token])
    }

    func refusal(_ request: HTTPRequest, scopes: [Scope] = [], acr: [String] = [], age: Duration? = nil) async
        -> AccessTokenError?
    {
        do {
            _ = try await verifier.verify(request, scopes: scopes, acrValues: acr, maximumAge: age)
            return nil
        } catch {
            return error
        }
    }

    @Test func aGoodTokenNamesItsUser() async throws {
        let verified = try await verifier.verify(
            bearer(token()), scopes: ["orders"], acrValues: ["phr"], maximumAge: .seconds(60))
        #expect(verified.subject == ada.id && verified.clientID == "app")
    }

    @Test func tokensThatAreNotForThisAPIAreRefused() async throws {
        let (good, other) = try await (token(), server.signIn(ada))
        let stranger = try await TestServer()
        let foreign = try await stranger.signIn(stranger.enrol(), ["resource": TestServer.api]).string("access_token")
        for text in try [
            other.string("access_token"), other.string("id_token"), foreign, String(good.dropLast(4)), "nonsense",
        ] {
            #expect(await refusal(bearer(text))?.code == .invalidToken)
        }
        #expect(await refusal(HTTPRequest(url: Self.url))?.code == .missingToken)
        server.clock.advance(seconds: 330)
        #expect(await refusal(bearer(good))?.code == .invalidToken)
    }

    @Test func aChallengeSaysWhatIsMissing() async throws {
        let request = bearer(try await token())
        server.clock.advance(seconds: 61)
        let (scope, age, strength) = await (
            refusal(request, scopes: ["refunds"]), refusal(request, age: .seconds(60)), refusal(request, acr: ["phrh"])
        )
        #expect(scope?.status == 403 && scope?.challenge.hasSuffix(#"scope="refunds""#) == true)
        #expect(age?.status == 401 && age?.challenge.hasSuffix(#"max_age="60""#) == true)
        #expect(
            strength?.challenge
                == #"Bearer error="insufficient_user_authentication", error_description="the user must sign in again", acr_values="phrh""#
        )
    }

    @Test func aBoundTokenNeedsAFreshProofByItsKey() async throws {
        let key = try ProofKey()
        let token = try await token(key: key)
        let request = HTTPRequest(
            url: Self.url + "?page=2",
            headers: try await key.headers("GET", Self.url, server: server, accessToken: token))
        #expect(
            await [refusal(request)?.code, refusal(request)?.code, refusal(bearer(token))?.code] == [
                nil, .invalidProof, .invalidToken,
            ])
        let stolen = HTTPRequest(
            url: Self.url, headers: try await ProofKey().headers("GET", Self.url, server: server, accessToken: token))
        #expect(await refusal(stolen)?.code == .invalidToken)
    }

    @Test func anAPICanDemandNoncesThatAllItsNodesAccept() async throws {
        let key = try ProofKey()
        func send(nonce: String?, toNodeWith secret: UInt8 = 1) async throws -> AccessTokenError? {
            let node = try AccessTokenVerifier(
                issuer: server.issuer, audience: TestServer.api, transport: server, clock: server.clock,
                nonces: ProofNonces(secret: Array(repeating: secret, count: 32)))
            let headers = try await key.headers(
                "GET", Self.url, server: server, accessToken: token(key: key), claims: ["nonce": nonce?.json])
            do { _ = try await node.verify(HTTPRequest(url: Self.url, headers: headers)) } catch { return error }
            return nil
        }
        let demand = try #require(try await send(nonce: nil))
        #expect(demand.status == 401 && demand.challenge.hasPrefix(#"DPoP error="use_dpop_nonce""#))
        let nonce = demand.headers["DPoP-Nonce"]
        var refusals = try await [send(nonce: nonce), send(nonce: nonce, toNodeWith: 2)]
        server.clock.advance(seconds: 360)
        refusals.append(try await send(nonce: nonce))
        #expect(refusals.map { $0?.code } == [nil, .nonceRequired, .nonceRequired])
        #expect(throws: MalformedInput.self) { try ProofNonces(secret: Array(repeating: 1, count: 31)) }
    }

    @Test func anIssuerOutOfReachIsNotTheCallersFault() async throws {
        let request = bearer(try await token())
        let cutOff = AccessTokenVerifier(
            issuer: server.issuer, audience: TestServer.api, transport: NoNetwork(), clock: server.clock)
        #expect(await #expect(throws: AccessTokenError.self) { try await cutOff.verify(request) }?.status == 503)
    }
}
