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
        let headers: HTTPHeaders = try await ["Authorization": "Bearer " + server.invite(id)]
        try #require(try await perform(.registration, key, over: self, headers: headers) == .ok)
        return id
    }

    /// One operation of the transport profile.
    func perform(
        _ operation: UAFOperation, _ key: DeviceKey, over transport: any HTTPTransport, headers: HTTPHeaders = [:]
    ) async throws -> UAFStatus {
        var connection = try UAFServerConnection(
            requestURL: server.issuer + "/uaf/request", responseURL: server.issuer + "/uaf/response",
            transport: transport)
        connection.headers = headers
        return try await connection.perform(
            operation, context: JSON.Object(["client_id": clientID]).jsonText, with: uaf(key),
            as: UAFCaller(webOrigin: server.issuer)
        ).status
    }

    private func uaf(_ key: DeviceKey) throws -> UAFClient {
        try UAFClient(
            authenticators: client.authenticators(of: key), store: store, transport: server, prompts: key.prompts)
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

    /// The status of a `Dereg`, and the error that its header names.
    func deregister(bearer: String, confirm: String? = nil) async -> String {
        let context = JSON.Object(["client_id": clientID, "confirm": confirm]).jsonText
        var request = HTTPRequest.post("/uaf/request", json: JSON.Object(["op": "Dereg", "context": context]))
        (request.headers["Content-Type"], request.headers["Authorization"]) = (UAFMediaType.message, "Bearer " + bearer)
        let reply = await server.send(request)
        return [reply["statusCode"]?.jsonText, reply.headers["Latchkey-Error"]].compactMap { $0 }.joined(separator: " ")
    }

    func ask(_ context: JSON.Object = JSON.Object(), proof: ProofKey? = nil) async throws -> String {
        let context = context.merging(JSON.Object(["client_id": clientID])).jsonText
        return try await post("/uaf/request", JSON.Object(["op": "Auth", "context": context]), proof: proof).string(
            "uafRequest")
    }

    /// The body for `/uaf/response`.
    func answer(_ request: String) async throws -> JSON.Object {
        let response = try await uaf(key).processUAFOperation(
            UAFMessage(request), from: UAFCaller(webOrigin: server.issuer))
        return JSON.Object(["uafResponse": response.uafProtocolMessage])
    }

    func status(of body: JSON.Object, proof: ProofKey? = nil) async throws -> Int64? {
        try await post("/uaf/response", body, proof: proof)["statusCode"]?.integer
    }
}

/// Sends each request with the account's access token.
struct SignedInTransport: HTTPTransport {
    let account: Account

    func send(_ request: HTTPRequest) async throws -> HTTPResponse { try await account.send(request) }
}
