import LatchkeyCoding
import LatchkeySupport

/// The names and the address under which the server is found.
package struct Site: Sendable {
    private static let defaultPort: UInt16 = 8470

    /// An origin: no path, and no closing slash.
    package let issuer: String
    package let isLoopback: Bool
    package let listenHost: String
    package let listenPort: UInt16
    let relyingPartyID: String
    let linkOrigin: String

    init(reader: SettingsReader, servesTLS: Bool) throws {
        let listen = try reader.parsed("listen", Self.hostAndPort)
        let issuerURI =
            try reader.parsed("issuer", Self.secureOrigin)
            ?? URI("\(servesTLS ? "https" : "http")://localhost:\(listen?.port ?? Self.defaultPort)")
        let host = issuerURI.host?.asciiLowercased ?? ""
        issuer = issuerURI.origin ?? ""
        isLoopback = issuerURI.isLoopback
        listenHost = listen?.host ?? (host == "[::1]" ? "::1" : "127.0.0.1")
        listenPort = listen?.port ?? (isLoopback ? issuerURI.port : nil) ?? Self.defaultPort
        linkOrigin = try reader.parsed("link_origin", Self.secureOrigin)?.origin ?? issuer
        relyingPartyID = try reader.optional("rp_id", .string)?.asciiLowercased ?? host
        guard host == relyingPartyID || (host.hasSuffix("." + relyingPartyID) && relyingPartyID.contains(".")) else {
            throw reader.error("rp_id", "must be the issuer's host, \(host), or a domain above it")
        }
        guard !servesTLS || usesHTTPS else { throw reader.error("issuer", "must start with https when tls is set") }
    }

    var usesHTTPS: Bool { issuer.hasPrefix("https:") }
    var uafAppID: String { issuer + "/uaf/facets" }

    static func secureOrigin(_ text: String) throws -> URI {
        let uri = try URI(text.trimmed)
        guard uri.isSecure else {
            throw MalformedInput("it must be https, as in https://id.example.com, or like http://localhost:8470")
        }
        guard uri.path.isEmpty || uri.path == "/", uri.query == nil, uri.fragment == nil else {
            throw MalformedInput("it must have no path, as in https://id.example.com")
        }
        return uri
    }

    private static func hostAndPort(_ text: String) throws -> (host: String, port: UInt16) {
        guard let uri = try? URI("tcp://" + text.trimmed), let host = uri.host, !host.isEmpty, let port = uri.port,
            port > 0,
            uri.path.isEmpty
        else { throw MalformedInput("it must be HOST:PORT, as in 127.0.0.1:8470 or [::1]:8470") }
        return (host.filter { $0 != "[" && $0 != "]" }, port)
    }
}
