import LatchkeyCoding
import LatchkeyCore
import LatchkeyKit
import LatchkeyTesting
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// An app built on the SDK, whose replies from the server can be dropped on their way.
final class SDKApp: HTTPTransport {
    private struct UserAtBrowser: Browser {
        let browser: TestBrowser
        let person: Person

        func open(_ url: URL, redirect: URL) async throws -> URL? {
            let last = try await browser.finish(browser.open(url.absoluteString), as: person)
            return URL(string: try #require(last.headers["Location"], "\(last.text)"))
        }
    }

    let server: TestServer
    let store = MemoryStateStore()
    /// How many successful replies are still to be lost.
    let repliesToDrop = Locked(0)
    private let paths = Locked<[String]>([])

    let phone: (any PlatformAttestation)?

    init(_ server: TestServer, on phone: (any PlatformAttestation)? = nil) {
        self.server = server
        self.phone = phone
    }

    /// Each one is a new run of the app, with the same store.
    func client(
        _ id: String = "app", redirect: String = "com.example.app:/done", usesDPoP: Bool = true,
        trustAnchor: TrustAnchor? = nil
    ) throws
        -> LatchkeyClient
    {
        var options = LatchkeyClient.Options()
        (options.transport, options.clock, options.usesDPoP) = (self, server.clock, usesDPoP)
        (options.attestation, options.trustAnchor) = (phone, trustAnchor)
        return try LatchkeyClient(
            issuer: #require(URL(string: server.issuer)), clientID: id, redirect: URL(string: redirect), store: store,
            options: options)
    }

    func requestCount(_ path: String) -> Int { paths.withLock { $0.count { $0 == path } } }

    func browser(of person: Person) -> any Browser { UserAtBrowser(browser: TestBrowser(server), person: person) }

    func manage(as person: Person) async throws -> Account {
        try await client().signIn(scopes: [.openID, .offlineAccess, .account], using: .passkey(person.passkey))
    }

    func send(_ request: HTTPRequest) async throws -> HTTPResponse {
        let response = await server.send(request)
        paths.withLock { $0.append(String(request.url.dropFirst(server.issuer.count))) }
        guard response.status == 200, repliesToDrop.withLock({ $0 > 0 }) else { return response }
        repliesToDrop.withLock { $0 -= 1 }
        throw TransportError(.timedOut, "the reply was dropped")
    }

    /// The server's error, or else the SDK's code. Nil when nothing is thrown.
    func refusal<Value>(_ body: () async throws -> Value) async throws -> String? {
        do {
            _ = try await body()
            return nil
        } catch let error as LatchkeyError {
            return error.serverError ?? error.code.rawValue
        } catch let error as PlatformAttestationError {
            return error.code.rawValue
        }
    }
}
