import LatchkeyCoding
import LatchkeyCore

#if canImport(CPublicSuffix)
    import CPublicSuffix
#endif

/// The document at an AppID, which names the apps and web origins that share its keys.
struct TrustedFacetList: Sendable {
    private let entries: [(version: UAFVersion, ids: [String])]

    init(json: JSON.Object) throws {
        entries = try json.require("trustedFacets", .list(of: .object)).map {
            try (UAFVersion(json: $0.require("version", .object)), $0.require("ids", .strings))
        }
    }

    /// The valid facets of the newest entry that is not newer than the message. Many lists have only one for 1.0.
    func facets(for version: UAFVersion, appID: URI) -> [UAFFacet] {
        let entry = entries.filter { $0.version <= version }.max { $0.version < $1.version }
        return (entry?.ids ?? []).compactMap { id in
            guard id.asciiLowercased.hasPrefix("http") else {
                return id.hasPrefix("android:") || id.hasPrefix("ios:") ? UAFFacet(id) : nil
            }
            guard let uri = try? URI(Self.withoutUserOrPath(id)), uri.isSecure, let origin = uri.origin,
                Self.site(of: uri) == Self.site(of: appID)
            else { return nil }
            return UAFFacet(origin)
        }
    }

    private static func withoutUserOrPath(_ id: String) -> String {
        guard let slashes = id.firstRange(of: "://") else { return id }
        let authority = id[slashes.upperBound...].prefix { !"/?#\\".contains($0) }
        return String(id[..<slashes.upperBound]) + (authority.split(separator: "@").last ?? "")
    }

    /// The registrable domain. For an address, or without the Public Suffix List, it is the whole host.
    private static func site(of uri: URI) -> String {
        let host = (uri.host ?? "").asciiLowercased
        #if canImport(CPublicSuffix)
            guard host.split(atByte: ".").last?.utf8.first?.isASCIILetter == true, !host.hasPrefix("["),
                let suffixes = psl_builtin()
            else { return host }
            return host.withCString { psl_registrable_domain(suffixes, $0).map { String(cString: $0) } } ?? host
        #else
            return host
        #endif
    }
}
