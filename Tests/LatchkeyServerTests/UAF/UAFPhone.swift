import LatchkeyTesting
import Testing

/// An app with a UAF key, which can use the SDK or speak the transport profile by hand.
final class UAFPhone: HTTPTransport {
    private struct WillingUser: UserVerifier {
        func enrolment() -> [UInt8]? { [1] }
        func verifyUser() {}
    }

    let server: TestServer
    let key: DeviceKey
    /// The path whose next reply is lost on its way.
    let losing = Locked<String?>(nil)
    private let store = MemoryStateStore()
    private let clientID: String

    init(_ server: TestServer, clientID: String = "app") {
        var prompts = UAFPrompts()
        prompts.confirmTransaction = { _ in true }
        key = .biometrics(WillingUser(), prompts)
        self.server = server
        self.clientID = clientID
    }

    var client: LatchkeyClient {
        get throws {
            var options = LatchkeyClient.Options()
            (options.transport, options.clock) = (self, server.clock)
            return try LatchkeyClient(
                issuer: #require(URL(string: server.issuer)), clientID: clientID, store: store, options: options)
        }
    }

    func send(_ request: HTTPRequest) async throws -> HTTPResponse {
        let reply = await server.send(request)
        guard let path = losing.withLock({ $0 }), request.url.hasSuffix(path) else { return reply }
        losing.withLock { $0 = nil }
        throw TransportError(.timedOut, "the reply was lost")
    }

    @discardableResult
    func enrol(_ username: String = "ada") async throws -> String {
        let id = try await server.addUser(username)
        try await client.enrol(Invitation(token: server.invite(id)), using: key)
        return id
    }

    @discardableResult
    func signIn() async throws -> Account {
        try await client.signIn(scopes: [.openID, .account, .offlineAccess], using: .deviceKey(key))
    }

    func post(_ path: String, _ body: JSON.Object, proof: ProofKey? = nil) async throws -> HTTPResponse {
        var request = try await HTTPRequest.post(path, json: body).adding(
            proof?.headers("POST", path, server: server) ?? [:])
        request.headers["Content-Type"] = UAFMediaType.messageContentType
        return await server.send(request)
    }

    func ask(_ context: JSON.Object = JSON.Object(), proof: ProofKey? = nil) async throws -> String {
        let context = context.merging(JSON.Object(["client_id": clientID])).jsonText
        return try await post("/uaf/request", JSON.Object(["op": "Auth", "context": context]), proof: proof).string(
            "uafRequest")
    }

    /// The body for `/uaf/response`.
    func answer(_ request: String) async throws -> JSON.Object {
        let uaf = try UAFClient(
            authenticators: client.authenticators(of: key), storage: MemoryStateStore(), transport: server,
            prompts: key.prompts)
        let response = try await uaf.processUAFOperation(UAFMessage(request), from: UAFCaller(webOrigin: server.issuer))
        return JSON.Object(["uafResponse": response.uafProtocolMessage])
    }

    func status(of body: JSON.Object, proof: ProofKey? = nil) async throws -> Int64? {
        try await post("/uaf/response", body, proof: proof)["statusCode"]?.integer
    }
}
