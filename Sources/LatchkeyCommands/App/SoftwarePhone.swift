import LatchkeyCoding
import LatchkeyCore
import LatchkeyHTTPClient
import LatchkeyKit
import LatchkeyUAF

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The app that the `app` commands play. It remembers its server, as a real one is built for its own.
struct SoftwarePhone: Sendable {
    static let options = [
        Option("issuer", "URL", summary: "The server. Default: LATCHKEY_ISSUER, the last one used, or the link's."),
        Option("client", "ID", summary: "The client ID. Default: the last one used, the link's, or latchkey-cli."),
        Option("ca-file", "FILE", summary: "PEM roots to trust besides the system's."),
        Option("yes", summary: "Agree to every question."), .json,
    ]

    private static let itemName = "app"
    private static let version: Int64 = 1

    let issuer: String
    let client: LatchkeyClient
    let key: DeviceKey
    let phone: PhoneClient
    private let store: FileStateStore
    private let profile: JSON.Object

    /// Runs a command on the phone, and says what to do where it has to enrol first, or its link is of no use.
    static func run(_ invocation: Invocation, link: String? = nil, _ body: (SoftwarePhone) async throws -> Void)
        async throws
    {
        let store = try LoginProfile.store(invocation)
        let saved = try await store.readVersioned(itemName, version: version)
        let link = try link.map(parse(link:))
        var app = try SoftwarePhone(invocation, store: store, saved: saved, link: link)
        // A phone without a key has no server to be loyal to.
        if let link, link.origin != app.issuer, try await app.client.accounts(using: app.key).isEmpty {
            app = try SoftwarePhone(invocation, store: store, saved: nil, link: link)
        }
        let advice = "run 'latchkey app enrol LINK' with a new invitation"
        do {
            try await body(app)
        } catch let error as UAFError where error.code == .noSuitableAuthenticator {
            throw CommandFailure("this phone has no key for that account; \(advice)")
        } catch let error as UAFError where error.code == .userLockout && error.retryAfter == nil {
            throw CommandFailure("\(error); \(advice)", causedBy: error)
        } catch let error as LatchkeyError where error.needsEnrolment {
            throw CommandFailure("\(error); \(advice)", causedBy: error)
        } catch let error as LatchkeyError where error.code == .foreignInvitation {
            throw CommandFailure("\(error); set LATCHKEY_HOME to another folder, to be another phone", causedBy: error)
        } catch let error as LatchkeyError where isGone(error) {
            let next =
                link == nil ? "see 'latchkey app pending'" : "get a new link, as from 'latchkey user invite USER'"
            throw CommandFailure("\(error); \(next)", causedBy: error)
        }
    }

    private static func parse(link: String) throws -> PhoneLink {
        guard let parsed = try? PhoneLink(parsing: link) else {
            throw CommandFailure(
                "this is not a Latchkey link; give the whole link, in quotes, as 'latchkey user invite USER' prints it")
        }
        return parsed
    }

    /// The invitation or the request is over, or never was.
    private static func isGone(_ error: LatchkeyError) -> Bool {
        [.expired, .alreadyUsed, .withdrawn].contains(error.code) || error.serverError == "not_found"
    }

    /// `link` supplies the issuer and the client only when nothing else does.
    private init(_ invocation: Invocation, store: FileStateStore, saved: JSON.Object?, link: PhoneLink?) throws {
        let named = invocation.value("issuer") ?? invocation.environment["LATCHKEY_ISSUER"]
        guard let issuer = named ?? saved?["issuer"]?.string ?? link?.origin, let url = URL(string: issuer) else {
            throw CommandFailure("this phone is not enrolled; run 'latchkey app enrol LINK'")
        }
        self.store = store
        let last = saved?["issuer"]?.string == issuer ? saved : nil
        let clientID = invocation.value("client") ?? last?["client"]?.string ?? link?.clientID ?? "latchkey-cli"
        var (options, transport) = (LatchkeyClient.Options(), SystemTransport.Settings())
        transport.extraRootsFile =
            invocation.value("ca-file").map { URL(fileURLWithPath: $0).path } ?? last?["ca-file"]?.string
        (options.transport, options.usesDPoP) = (SystemTransport(transport), invocation.has("dpop"))
        self.issuer = issuer
        client = try LatchkeyClient(issuer: url, clientID: clientID, store: store, options: options)
        key = .pin(UAFPrompts(terminal: invocation))
        phone = PhoneClient(client, key: key, name: invocation.value("name") ?? "Latchkey CLI")
        profile = JSON.Object([
            "version": Self.version, "issuer": issuer, "client": clientID, "ca-file": transport.extraRootsFile,
        ])
    }

    func remember() async throws { try await store.write(Self.itemName, profile.json.serialized) }

    /// Once its last key is gone, the phone is free to enrol anywhere.
    func forgetIfEmpty() async throws {
        if try await client.accounts(using: key).isEmpty { try await store.write(Self.itemName, nil) }
    }

    /// Points `whoami`, `token` and `logout` at this phone's sign-in.
    func shareSignIn(replacing previous: (Account, LoginProfile)?) async throws {
        let arguments = ["issuer", "client", "ca-file"].compactMap { name in
            profile[name]?.string.map { "--\(name)=\($0)" }
        }
        let login = try Invocation(arguments, for: Command(name: "", summary: "", options: Self.options))
        try await LoginProfile(login).save(in: store, replacing: previous)
    }
}
