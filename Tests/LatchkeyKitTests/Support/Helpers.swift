import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyKit
import LatchkeyTesting
import TestSupport
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension FakeProvider {
    var browser: SignInMethod { .browser(ScriptedBrowser(transport: self)) }
    var orders: HTTPRequest { HTTPRequest(url: "https://api.example/orders?page=2") }

    func client(
        redirect: String = "com.example.app:/done", store: any StateStore = MemoryStateStore(),
        adjust: (inout LatchkeyClient.Options) -> Void = { _ in }
    ) throws -> LatchkeyClient {
        var options = LatchkeyClient.Options()
        (options.transport, options.clock) = (self, clock)
        adjust(&options)
        return try LatchkeyClient(
            issuer: #require(URL(string: issuer)), clientID: "app", redirect: URL(string: redirect), store: store,
            options: options)
    }

    func signIn(store: any StateStore = MemoryStateStore(), options: SignInOptions = SignInOptions()) async throws
        -> Account
    {
        try await client(store: store).signIn(options: options, using: browser)
    }
}

extension HTTPRequest {
    var path: String { (try? URI(url))?.path ?? "" }

    var form: Form {
        let text = method == "GET" ? ((try? URI(url))?.query ?? "").bytes : Array(body)
        return (try? Form(parsing: text, repeatable: ["resource"])) ?? [:]
    }

    /// The claims of a correctly signed DPoP proof, with its key's thumbprint as `jkt`.
    func proof() throws -> JSON.Object? {
        guard let jwt = try headers["DPoP"].map(UnverifiedJWT.init), jwt.hasType("dpop+jwt") else { return nil }
        let key = try PublicKey(jwk: jwt.header.require("jwk", .object))
        return jwt.claims(signedBy: key)?.merging(JSON.Object(["jkt": key.thumbprint]))
    }
}

extension HTTPResponse {
    static func error(_ name: String, status: Int = 400) -> HTTPResponse {
        .json(JSON.Object(["error": name]), status: status)
    }
    static func challenge(_ text: String) -> HTTPResponse {
        HTTPResponse(status: 401, headers: ["WWW-Authenticate": text])
    }
}

extension JSON.Object {
    /// A null removes its member.
    func tampered(_ changes: JSON.Object) -> JSON.Object {
        changes.members.reduce(into: self) { $0[$1.name] = $1.value == .null ? nil : $1.value }
    }
}

func object(_ text: String) throws -> JSON.Object { try JSON.Object(parsing: text.bytes) }

/// The server's error, or else the code of ours. Nil when nothing is thrown.
func failure<Value>(_ body: () async throws -> Value) async -> String? {
    do {
        _ = try await body()
        return nil
    } catch let error as LatchkeyError {
        return error.serverError ?? error.code.rawValue
    } catch {
        return (error as? TransportError)?.code.rawValue ?? "\(type(of: error))"
    }
}

/// Lets a test hold something up until it is ready. One task may wait.
struct Gate: Sendable {
    private let channel = AsyncStream.makeStream(of: Void.self)

    func open() { channel.continuation.finish() }
    func wait() async { for await _ in channel.stream {} }
}

struct StubBrowser: Browser {
    let act: @Sendable (URL, URL) async throws -> URL?

    func open(_ url: URL, redirect: URL) async throws -> URL? { try await act(url, redirect) }
}
