import LatchkeyCoding
import LatchkeyCore
import LatchkeyHTTPClient
import LatchkeyKit

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A browser for tests. It follows redirects and keeps cookies, and a script acts for the user on each page.
///
///     let browser = ScriptedBrowser { page in
///         try page.submitting(["username": "ada", "password": "secret"])
///     }
///
/// It runs no JavaScript. Cookies are kept for each origin, and only their names and values are read.
public final class ScriptedBrowser: Browser {
    /// A page at which the browser has come to rest.
    public struct Page: Sendable {
        public let url: String
        public let response: HTTPResponse

        /// The body as text.
        public var text: String { String(decoding: response.body, as: UTF8.self) }

        /// A request that posts these fields as a form, to the page itself unless told.
        public func submitting(_ fields: [String: String], to action: String? = nil) throws -> HTTPRequest {
            let target = try ScriptedBrowser.resolve(action ?? url, against: url)
            var request = HTTPRequest.post(target, form: fields.reduce(into: [:]) { $0[$1.key] = $1.value })
            request.headers["Origin"] = try URI(url).origin
            return request
        }
    }

    private static let maximumSteps = 30

    private let transport: any HTTPTransport
    private let script: @Sendable (Page) async throws -> HTTPRequest?
    private let cookies = Locked<[String: [String: String]]>([:])

    /// `script` returns the request that the user would cause next, or nil to close the browser.
    public init(
        transport: any HTTPTransport = SystemTransport(),
        script: @escaping @Sendable (Page) async throws -> HTTPRequest? = { _ in nil }
    ) {
        self.transport = transport
        self.script = script
    }

    public func open(_ url: URL, redirect: URL) async throws -> URL? {
        var request = HTTPRequest.get(url)
        for _ in 0..<Self.maximumSteps {
            if request.url.hasPrefix(redirect.absoluteString) { return URL(string: request.url) }
            let response = try await send(request)
            if (300..<400).contains(response.status), let location = response.headers["Location"] {
                request = HTTPRequest(url: try Self.resolve(location, against: request.url))
            } else if let next = try await script(Page(url: request.url, response: response)) {
                request = next
            } else {
                throw LatchkeyError(.browserFailed, "the browser was closed at a page with status \(response.status)")
            }
        }
        throw LatchkeyError(.browserFailed, "the browser was not sent back within \(Self.maximumSteps) steps")
    }

    private func send(_ request: HTTPRequest) async throws -> HTTPResponse {
        let origin = try URI(request.url).origin ?? ""
        var request = request
        let held = cookies.withLock { $0[origin] ?? [:] }.map { "\($0.key)=\($0.value)" }
        if !held.isEmpty { request.headers["Cookie"] = held.sorted().joined(separator: "; ") }
        let response = try await transport.send(request)
        for cookie in response.headers.all("Set-Cookie") {
            let pair = (cookie.split(atByte: ";").first ?? "").split(atByte: "=", limit: 1)
            if let name = pair.first { cookies.withLock { $0[origin, default: [:]][name] = pair.dropFirst().first } }
        }
        return response
    }

    private static func resolve(_ reference: String, against base: String) throws -> String {
        if (try? URI(reference)) != nil { return reference }
        guard let url = URL(string: reference, relativeTo: URL(string: base)) else {
            throw LatchkeyError(.browserFailed, "a page led to something that is not a URL")
        }
        return url.absoluteString
    }
}
