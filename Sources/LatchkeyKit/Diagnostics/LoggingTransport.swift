import LatchkeyCoding
import LatchkeyCore

/// Tells the log of each request, and decides what of it is safe to tell.
struct LoggingTransport: HTTPTransport {
    /// A path can hold a secret, as an app's own links to its API often do. So only these parts of one are shown.
    private static let routeWords: Set<String> = [
        ".well-known", "account", "api", "app-setup", "apple-app-site-association", "approvals", "authorize-challenge",
        "begin", "consents", "credentials", "deny", "device", "device-authorization", "devices", "facets", "finish",
        "forget", "grants", "instance-initialization", "invitations", "jwks", "key-binding", "nonce",
        "oauth-authorization-server", "open", "openid-configuration", "openid-federation", "options", "par", "pending",
        "phone", "pin", "recovery", "recovery-codes", "register", "revoke", "sessions", "signup", "token", "uaf",
        "userinfo", "webauthn",
    ]

    let transport: any HTTPTransport
    let log: EventLog

    func send(_ request: HTTPRequest) async throws -> HTTPResponse {
        let start = ContinuousClock.now
        func record(_ event: LogEvent) {
            var event = event
            event.method = request.method.printable(limit: 16)
            event.route = Self.route(of: request)
            event.duration = .now - start
            log.record(event)
        }
        do {
            let response = try await transport.send(request)
            var event = LogEvent(.reply)
            event.status = response.status
            event.cause = Self.errorName(in: response, to: request)
            record(event)
            return response
        } catch {
            record(LogEvent(.noReply, error: error))
            throw error
        }
    }

    private static func route(of request: HTTPRequest) -> String? {
        guard let uri = try? URI(request.url), let origin = uri.origin else { return nil }
        let parts = uri.path.split(atByte: "/").prefix(8).map { routeWords.contains($0) ? $0 : "*" }
        return origin + "/" + parts.joined(separator: "/")
    }

    /// Only what looks like an OAuth error code, and repeats nothing of the request.
    private static func errorName(in response: HTTPResponse, to request: HTTPRequest) -> String? {
        guard response.status >= 400, let name = response.errorName, (1...40).contains(name.utf8.count),
            name.unicodeScalars.allSatisfy({ ("a"..."z").contains($0) || $0 == "_" })
        else { return nil }
        let sent = [request.url, String(decoding: request.body, as: UTF8.self)] + request.headers.fields.map(\.value)
        return sent.contains { $0.bytes.firstRange(of: name.bytes) != nil } ? nil : name
    }
}
