import Testing

@testable import LatchkeyServer

@Suite(.heavy) struct CrossOriginTests {
    static let shop = "https://shop.example.net"
    static let allowOrigin = "Access-Control-Allow-Origin"

    let server: TestServer

    init() async throws {
        server = try await TestServer(
            clients: #"{"client_id": "shop", "first_party": true, "web_origins": ["\#(Self.shop)"]}"#)
    }

    private func preflight(_ method: String, _ path: String, from origin: String) async -> HTTPResponse {
        await server.call("OPTIONS", path, headers: ["Origin": origin, "Access-Control-Request-Method": method])
    }

    private func corsHeaders(_ reply: HTTPResponse) -> [String] {
        reply.headers.fields.map(\.name).filter { $0.hasPrefix("Access-Control-") }
    }

    @Test(arguments: [shop, "https://other.example.org"])
    func aRegisteredSitePassesThePreflight(origin: String) async {
        let routes = [
            ("POST", "/token"), ("POST", "/par"), ("POST", "/revoke"), ("GET", "/userinfo"),
            ("POST", "/authorize-challenge"), ("POST", "/webauthn/register"), ("DELETE", "/account/api/grants/1"),
        ]
        for (method, path) in routes {
            let reply = await preflight(method, path, from: origin)
            #expect(reply.status == 204 && reply.headers[Self.allowOrigin] == origin, "\(path)")
            #expect(reply.headers["Access-Control-Allow-Methods"] == method && reply.headers["Vary"] == "Origin")
            #expect(
                reply.headers["Access-Control-Allow-Headers"]?.hasPrefix("Authorization, Content-Type, DPoP") == true)
            #expect(reply.headers["Access-Control-Allow-Credentials"] == nil)
        }
    }

    @Test func anyOtherSiteGetsNoHeader() async {
        // The last three are a confidential client's site, and a native app's loopback address.
        let origins = [
            "https://evil.example", "null", "http://shop.example.net", Self.shop + ":8443", Self.shop + ".evil.example",
            "https://web.example.org", "http://127.0.0.1", "http://127.0.0.1:5173",
        ]
        for origin in origins {
            #expect(await corsHeaders(preflight("POST", "/token", from: origin)) == [], "\(origin)")
            #expect(await corsHeaders(server.post("/token", ["client_id": "app"], headers: ["Origin": origin])) == [])
        }
    }

    @Test func pagesAndTheOperatorsRoutesAreForNoOtherSite() async {
        let routes = [
            ("GET", "/authorize"), ("POST", "/signin"), ("GET", "/account"), ("GET", "/admin/api/users"),
            ("POST", "/introspect"), ("POST", "/uaf/request"), ("PUT", "/token"),
        ]
        for (method, path) in routes {
            #expect(await corsHeaders(preflight(method, path, from: Self.shop)) == [], "\(path)")
            #expect(await corsHeaders(server.call(method, path, headers: ["Origin": Self.shop])) == [], "\(path)")
        }
    }

    @Test func aSiteReadsItsOwnClientsRepliesAndRefusals() async throws {
        let (ada, site): (Person, HTTPHeaders) = try await (server.enrol(), ["Origin": Self.shop])
        for (client, allowed) in [("shop", Self.shop), ("app", nil)] {
            let token = try await server.signIn(ada, ["client_id": client]).string("access_token")
            let info = await server.call("GET", "/userinfo", bearer: token, headers: site)
            #expect(info.status == 200 && info.headers[Self.allowOrigin] == allowed)
            let refusal = await server.post("/token", ["client_id": client], headers: site)
            #expect(refusal.status == 400 && refusal.headers[Self.allowOrigin] == allowed)
        }
        let exposed = await server.get("/userinfo", headers: site).headers["Access-Control-Expose-Headers"]
        #expect(exposed?.hasPrefix("DPoP-Nonce, WWW-Authenticate") == true)
    }

    @Test(arguments: [("backend", 200, nil), ("shop", 400, shop)] as [(String, Int, String?)])
    func basicAuthenticationNamesItsClientToo(client: String, status: Int, allowed: String?) async {
        let basic = "Basic " + "\(client):\(TestServer.secret)".bytes.base64
        let reply = await server.post(
            "/token", ["grant_type": "client_credentials"], headers: ["Origin": Self.shop, "Authorization": basic])
        #expect(reply.status == status && reply.headers[Self.allowOrigin] == allowed)
    }

    @Test func publicDocumentsAreForAnyone() async {
        for path in ["/.well-known/openid-configuration", "/.well-known/oauth-authorization-server", "/jwks"] {
            let origin = "https://evil.example"
            #expect(await server.get(path, headers: ["Origin": origin]).headers.all(Self.allowOrigin) == ["*"])
            #expect(await preflight("GET", path, from: origin).headers[Self.allowOrigin] == "*")
        }
    }
}
