import LatchkeyTesting
import TestSupport
import Testing

@testable import LatchkeyServer

/// The real server on a database of its own, reached without a socket. It is also a transport for the SDK.
final class TestServer: HTTPTransport {
    static let issuer = "https://id.example.com"
    static let adminToken = "admin-token-for-tests-0123456789abcdef"
    static let secret = "client-secret-for-tests-0123456789abcdef"
    static let masterSecret = "master-secret-for-tests-0123456789abcdef"
    static let api = "https://api.example.com"

    /// `app` is the operator's own, `other` another party's, and `web` and `backend` are confidential.
    /// `web` names its algorithm, so that not every server has to make an RSA key.
    static let clients = """
        {"client_id": "app", "client_name": "Example App", "first_party": true, "scopes": ["orders"], "resources": ["\(api)"],
         "redirect_uris": ["com.example.app:/done", "http://127.0.0.1/done", "http://[::1]/done", "https://app.example.com/done"],
         "post_logout_redirect_uris": ["com.example.app:/bye"],
         "grant_types": ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"]},
        {"client_id": "other", "redirect_uris": ["org.example.other:/done", "https://other.example.org/done"]},
        {"client_id": "web", "type": "confidential", "client_secret": "\(secret)", "redirect_uris": ["https://web.example.org/done"],
         "id_token_signed_response_alg": "ES256"},
        {"client_id": "backend", "type": "confidential", "client_secret": "\(secret)", "grant_types": ["client_credentials"],
         "scopes": ["reports"], "resources": ["\(api)"]},
        """

    let clock: TestClock
    let server: Server
    let database: any Database
    let folder: TemporaryFolder
    let mailServer = MailServerStandIn()
    private let logLines: Locked<[String]>

    /// `settings` are members of the settings file, and `clients` more entries for its list.
    /// `sharing` starts a second server on another's database and clock, as a restart does.
    /// `prepared` is a folder whose database is there already. `adjust` changes what no setting can.
    init(
        _ settings: String = "", clients: String = "", sharing other: TestServer? = nil,
        outside: any HTTPTransport = NoNetwork(), prepared: TemporaryFolder? = nil, master: String = masterSecret,
        connections: Int = 2, adjusting adjust: (inout Settings) -> Void = { _ in }
    ) async throws {
        let lines = Locked<[String]>([])
        logLines = lines
        clock = other?.clock ?? TestClock()
        folder = try other?.folder ?? prepared ?? TemporaryFolder()
        database = try Self.openDatabase(in: folder, connections: connections)
        let base = try JSON(
            parsingRelaxed: #"{"issuer": "\#(Self.issuer)", "clients": [\#(Self.clients) \#(clients)]}"#
        ).requireObject("settings")
        var read = try Settings(
            base.merging(JSON(parsingRelaxed: "{\(settings)}").requireObject("settings")), folder: folder.path)
        adjust(&read)
        server = try await Server(
            settings: read,
            secrets: ServerSecrets(adminToken: Self.adminToken, master: master),
            database: database,
            transport: outside, mailTransport: mailServer, clock: clock,
            log: Log(clock: clock) { line in lines.withLock { $0.append(line) } })
    }

    /// On PostgreSQL when Scripts/postgres.sh has started it, with a schema for each folder.
    static func openDatabase(in folder: TemporaryFolder, connections: Int = 2) throws -> any Database {
        guard let url = ProcessInfo.processInfo.environment["LATCHKEY_TEST_POSTGRES"] else {
            return try SQLiteDatabase(path: folder.path + "/latchkey.sqlite")
        }
        return try PostgresDatabase(url: url, connections: connections, schema: schema(for: folder))
    }

    static func schema(for folder: TemporaryFolder) -> String { "test_" + folder.path.suffix(16) }

    var issuer: String { server.assembly.settings.site.issuer }
    var now: Int64 { clock.now.unixSeconds }
    var log: String { logLines.withLock { $0.joined(separator: "\n") } }

    /// What a limit knows of a request that comes now.
    func limits(from address: String? = nil) -> RequestLimits {
        RequestLimits(party: address.map(Party.init), now: now, uptime: clock.uptime)
    }

    /// The value of a metric, named with its labels.
    func metric(_ name: String) async -> Double? {
        let lines = await call("GET", "/metrics", bearer: Self.adminToken).text.split(separator: "\n")
        return lines.first { $0.hasPrefix(name + " ") }.flatMap { Double($0.dropFirst(name.count + 1)) }
    }

    func timesReached(_ limit: Limit) async -> Double? {
        await metric(#"latchkey_limits_reached_total{limit="\#(limit.rawValue)"}"#)
    }

    func send(_ request: HTTPRequest) async -> HTTPResponse {
        await send(request, from: "192.0.2.1")
    }

    /// The URL may be a bare path.
    func send(_ request: HTTPRequest, from address: String) async -> HTTPResponse {
        let target = request.url.hasPrefix(issuer) ? String(request.url.dropFirst(issuer.count)) : request.url
        return await server.respond(
            to: IncomingRequest(
                method: request.method, target: target, headers: request.headers, body: Array(request.body),
                peerAddress: address))
    }

    func get(_ path: String, headers: HTTPHeaders = [:]) async -> HTTPResponse {
        await send(HTTPRequest(url: path, headers: headers))
    }

    func post(_ path: String, _ form: Form, headers: HTTPHeaders = [:]) async -> HTTPResponse {
        await send(HTTPRequest.post(path, form: form).adding(headers))
    }

    func call(
        _ method: String, _ path: String, _ body: JSON.Object? = nil, bearer: String? = nil, headers: HTTPHeaders = [:]
    ) async -> HTTPResponse {
        var request = body.map { HTTPRequest.post(path, json: $0) } ?? HTTPRequest(url: path)
        request.method = method
        request.headers["Authorization"] = bearer.map { "Bearer " + $0 }
        return await send(request.adding(headers))
    }

    func admin(_ method: String, _ path: String, _ body: JSON.Object? = nil) async -> HTTPResponse {
        await call(method, "/admin/api" + path, body, bearer: Self.adminToken)
    }

    /// Newest first.
    func audit(_ event: String) async -> [JSON] {
        await admin("GET", "/audit?event=" + event)["records"]?.array ?? []
    }
}

struct NoNetwork: HTTPTransport {
    func send(_ request: HTTPRequest) throws -> HTTPResponse {
        throw TransportError(.unreachable, "tests have no network")
    }
}

extension HTTPRequest {
    func adding(_ added: HTTPHeaders) -> HTTPRequest {
        var copy = self
        for (name, value) in added.fields { copy.headers.append(name, value) }
        return copy
    }
}

extension HTTPResponse {
    subscript(name: String) -> JSON? { (try? JSON(parsing: body))?[name] }

    var text: String { String(decoding: body, as: UTF8.self) }

    /// The parameters of the redirect that this is.
    var redirected: Form? { headers["Location"].flatMap { try? Form(parsing: (URI($0).query ?? "").utf8) } }

    /// The error code, from the JSON or from the redirect.
    var error: String? { self["error"]?.string ?? redirected?["error"] }

    func string(_ name: String) throws -> String {
        try #require(self[name]?.string, "no \(name) in \(status) \(text)")
    }

    /// The claims of a JWT in the reply, unverified.
    func claims(_ name: String) throws -> JSON.Object {
        try UnverifiedJWT(string(name)).unverifiedClaims
    }
}

extension Form {
    func with(_ changes: KeyValuePairs<String, String?>) -> Form {
        changes.reduce(into: self) { $0[$1.key] = $1.value }
    }
}

/// Runs `body` many times at once.
func race<Value: Sendable>(_ count: Int = 16, _ body: @escaping @Sendable () async throws -> Value) async throws
    -> [Value]
{
    try await withThrowingTaskGroup(of: Value.self) { group in
        for _ in 0..<count { group.addTask(operation: body) }
        return try await group.reduce(into: []) { $0.append($1) }
    }
}
