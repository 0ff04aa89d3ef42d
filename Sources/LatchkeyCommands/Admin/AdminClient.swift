import LatchkeyCoding
import LatchkeyCore
import LatchkeyHTTPClient
import LatchkeyServer
import LatchkeySupport

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Calls a running server's admin API, with the token from the environment or the data folder.
struct AdminClient: Sendable {
    /// The server said no.
    struct Refusal: Error, CustomStringConvertible {
        let code: String?
        let description: String
    }

    static let options = [
        SettingsOptions.config, SettingsOptions.data, SettingsOptions.issuer,
        Option("ca-file", "FILE", summary: "Also trust the certificates in this PEM file."), .json,
    ]

    private let issuer: String
    private let token: String
    private let transport: SystemTransport

    init(_ invocation: Invocation) throws {
        // In a script, an unset variable must not turn "this user" into "everyone".
        try invocation.refuseEmptyArguments()
        // A server goes on with its old clients when the file has faulty ones, and must stay within reach.
        let settings = try invocation.settings(readsClients: false)
        issuer = settings.site.issuer
        do {
            token = try ServerSecrets.adminToken(settings: settings, environment: invocation.environment)
        } catch let error as SystemFailure {
            throw CommandFailure(
                "\(error). Run this in the folder in which 'latchkey serve' has started, or give its --config or --data, "
                    + "as a user who may read them; or set LATCHKEY_ADMIN_TOKEN")
        }
        var transportSettings = SystemTransport.Settings()
        transportSettings.extraRootsFile = invocation.value("ca-file")
        transport = SystemTransport(transportSettings)
    }

    /// A call that `isRepeatable` is sent again for about a minute while the server or its database is away.
    @discardableResult
    func call(_ method: String, _ path: String, query: Form = [:], body: JSON.Object? = nil, isRepeatable: Bool = false)
        async throws -> JSON.Object
    {
        let request = HTTPRequest(
            method: method, url: query.appended(to: issuer + "/admin/api" + path),
            headers: ["Authorization": "Bearer " + token, "Content-Type": "application/json"],
            body: Data(body?.json.serialized ?? []))
        let response: HTTPResponse
        do {
            response = try await isRepeatable ? sendThroughOutage(request) : send(request)
        } catch let error as TransportError where error.code == .insecure {
            throw CommandFailure("\(error). --ca-file names a private root.", causedBy: error)
        }
        let reply = response.status == 204 ? JSON.Object() : try? JSON.Object(parsing: response.body)
        guard (200..<300).contains(response.status), let reply else {
            throw Refusal(
                code: reply?["error"]?.string,
                description: reply?["error_description"]?.string
                    ?? "\(issuer) answered with status \(response.status), and not as Latchkey does")
        }
        return reply
    }

    /// Waits out a rate limit, under which the server has done nothing yet.
    private func send(_ request: HTTPRequest) async throws -> HTTPResponse {
        for _ in 0..<5 {
            let response = try await transport.send(request)
            guard response.status == 429, let seconds = response.headers["Retry-After"].flatMap({ UInt8($0) }),
                seconds <= 60
            else { return response }
            try await Task.sleep(for: .seconds(max(seconds, 1)))
        }
        return try await transport.send(request)
    }

    private func sendThroughOutage(_ request: HTTPRequest) async throws -> HTTPResponse {
        for pause in [1, 1, 2, 4, 8, 15, 15, 15] {
            do {
                let response = try await send(request)
                guard response.saysServiceIsAway else { return response }
            } catch let error as TransportError {
                guard error.code != .insecure else { throw error }
            }
            try Task.checkCancellation()
            Terminal.note("The server is not available. Trying again in \(pause) s.")
            try await Task.sleep(for: .seconds(pause))
        }
        return try await send(request)
    }

    /// Takes an ID, a username or an external ID. Text that is one user's name and another's external ID is refused.
    func userID(_ name: String) async throws -> String {
        var ids = Set<String>()
        for field in ["id", "username", "external_id"] {
            let users = try await call("GET", "/users", query: [field: name]).require("users", .list(of: .object))
            ids.formUnion(users.compactMap { $0["id"]?.string })
            if field == "id", let id = ids.first { return id }
        }
        guard let id = ids.first else {
            throw CommandFailure("there is no user \(name); see 'latchkey user list', or run 'latchkey user add'")
        }
        guard ids.count == 1 else {
            throw CommandFailure(
                "\(name) is one user's name and another's external ID; give the ID from 'latchkey user list'")
        }
        return id
    }

    func userPath(_ name: String) async throws -> String {
        try await "/users/" + Form.escape(userID(name))
    }
}

extension JSON.Object {
    /// A member for a table's cell.
    func cell(_ name: String) -> String { self[name].map { $0.string ?? $0.jsonText } ?? "" }

    /// The same, with a time written as a date.
    func tableCell(_ name: String) -> String { name == "time" || name.hasSuffix("_at") ? timeCell(name) : cell(name) }

    func timeCell(_ name: String) -> String {
        self[name]?.integer.map { Date(unixSeconds: $0).formatted(.iso8601) } ?? ""
    }
}

extension CSV {
    static let option = Option("csv", summary: "Print the result as CSV.")
}
