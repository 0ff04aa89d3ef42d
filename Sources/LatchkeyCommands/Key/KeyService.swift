import LatchkeyCoding
import LatchkeyCore
import LatchkeyKit

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The server that `key register` and `key signin` talk to. The first remembers it for the second.
struct KeyService: Sendable {
    private static let itemName = "key"
    private static let version: Int64 = 1

    let profile: LoginProfile
    /// The options that `login` would be given for this server.
    private let settings: Invocation

    static func options(defaultIssuer: String) -> [Option] {
        [
            Option("issuer", "URL", summary: "The server. Default: LATCHKEY_ISSUER, or \(defaultIssuer)."),
            Option("client", "ID", summary: "A first-party client. Default: latchkey-cli."),
            Option("ca-file", "FILE", summary: "PEM roots to trust besides the system's."),
        ]
    }

    /// `fallback` has values by option name. Its client and roots never apply to another issuer.
    init(_ invocation: Invocation, otherwise fallback: JSON.Object) throws {
        let usual = fallback["issuer"]?.string ?? LoginProfile.localIssuer
        let issuer = invocation.value("issuer") ?? invocation.environment["LATCHKEY_ISSUER"] ?? usual
        let others = ["client", "ca-file"].compactMap { name in
            (invocation.value(name) ?? (issuer.isSameBytes(as: usual) ? fallback[name]?.string : nil)).map {
                "--\(name)=\($0)"
            }
        }
        let command = Command(name: "", summary: "", options: Self.options(defaultIssuer: usual))
        settings = try Invocation(["--issuer=\(issuer)"] + others, for: command)
        profile = try LoginProfile(settings)
    }

    static func remembered(in store: FileStateStore) async throws -> JSON.Object? {
        try await store.readVersioned(itemName, version: version)
    }

    func remember(in store: FileStateStore) async throws {
        let item = JSON.Object([
            "version": Self.version, "issuer": profile.issuer, "client": settings.value("client"),
            "ca-file": settings.value("ca-file").map { URL(fileURLWithPath: $0).path },
        ])
        try await store.write(Self.itemName, item.json.serialized)
    }

    func client(_ store: FileStateStore) throws -> LatchkeyClient {
        try profile.client(forSigningIn: settings, store: store)
    }
}
