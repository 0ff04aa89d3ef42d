import LatchkeyKit

/// The app that the `app` commands play. It remembers its server, as a real one is built for its own.
struct SoftwarePhone: Sendable {
    static let options = [
        Option("issuer", "URL", summary: "The server. Default: LATCHKEY_ISSUER, the last one used, or the link's."),
        Option("client", "ID", summary: "The client ID. Default: the last one used, the link's, or latchkey-cli."),
        Option("link-origin", "URL", summary: "Where the server's links point, if not at the issuer."),
        Option("ca-file", "FILE", summary: "PEM roots to trust besides the system's."),
        Option("yes", summary: "Agree to every question."), .json,
    ]

    private static let itemName = "app"
    private static let version: Int64 = 1

    let issuer: String
    let client: LatchkeyClient
    let key: DeviceKey
    private let store: FileStateStore
    private let profile: JSON.Object

    /// `link` supplies the issuer and the client only when nothing else does.
    init(_ invocation: Invocation, link: String? = nil) async throws {
        store = try LoginProfile.store(invocation)
        let saved = try await store.readVersioned(Self.itemName, version: Self.version)
        let uri = link.flatMap { try? URI($0.trimmed) }
        let named = invocation.value("issuer") ?? invocation.environment["LATCHKEY_ISSUER"]
        guard let issuer = named ?? saved?["issuer"]?.string ?? uri?.origin, let url = URL(string: issuer) else {
            throw CommandFailure("this phone is not enrolled; run 'latchkey app enrol LINK'")
        }
        let last = saved?["issuer"]?.string == issuer ? saved : nil
        let linkClient = uri?.path.split(atByte: "/").dropFirst().last
        let clientID = invocation.value("client") ?? last?["client"]?.string ?? linkClient ?? "latchkey-cli"
        var (options, transport) = (LatchkeyClient.Options(), SystemTransport.Settings())
        transport.extraRootsFile =
            invocation.value("ca-file").map { URL(fileURLWithPath: $0).path } ?? last?["ca-file"]?.string
        let linkOrigin = invocation.value("link-origin") ?? last?["link-origin"]?.string
        (options.transport, options.usesDPoP) = (SystemTransport(transport), invocation.has("dpop"))
        options.linkOrigin = linkOrigin.flatMap { URL(string: $0) }
        self.issuer = issuer
        client = try LatchkeyClient(issuer: url, clientID: clientID, store: store, options: options)
        key = .pin(UAFPrompts(terminal: invocation))
        profile = JSON.Object([
            "version": Self.version, "issuer": issuer, "client": clientID, "ca-file": transport.extraRootsFile,
            "link-origin": linkOrigin,
        ])
    }

    func remember() async throws { try await store.write(Self.itemName, profile.json.serialized) }

    /// Once its last key is gone, the phone is free to enrol anywhere.
    func forgetIfEmpty() async throws {
        if try await client.accounts(using: key).isEmpty { try await store.write(Self.itemName, nil) }
    }

    /// Points `whoami`, `token` and `logout` at this phone's sign-in.
    func shareSignIn() async throws {
        let arguments = ["issuer", "client", "ca-file"].compactMap { name in
            profile[name]?.string.map { "--\(name)=\($0)" }
        }
        let login = try Invocation(arguments, for: Command(name: "", summary: "", options: Self.options))
        try await LoginProfile(login).save(in: store)
    }
}
