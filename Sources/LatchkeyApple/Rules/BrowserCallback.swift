import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// How `ASWebAuthenticationSession` is to recognise a redirect.
enum BrowserCallback: Equatable {
    case scheme(String)
    case https(host: String, path: String)
    /// The SDK's listener takes it, and the sheet is closed by cancelling.
    case loopback

    init(redirect: URL) throws {
        let uri = try URI(redirect.absoluteString)
        switch uri.scheme {
        case "https": self = .https(host: uri.host ?? "", path: uri.path.isEmpty ? "/" : uri.path)
        case "http": self = .loopback
        default: self = .scheme(uri.scheme)
        }
    }
}

/// Origins as a browser spells them, from the pieces that Apple's frameworks deal in.
enum WebOrigin {
    /// Port 0 is WebKit's word for the scheme's own. An opaque origin is "null", which nothing trusts.
    static func text(scheme: String, host: String, port: Int) -> String {
        let host = host.contains(":") && !host.hasPrefix("[") ? "[\(host)]" : host
        return (try? URI("\(scheme)://\(host)" + (port == 0 ? "" : ":\(port)")))?.origin ?? "null"
    }

    static func text(of url: URL?) -> String {
        text(scheme: url?.scheme ?? "", host: url?.host ?? "", port: url?.port ?? 0)
    }

    static func rpID(_ asked: String?, origin: String) throws -> String {
        try asked ?? URI(origin).host ?? ""
    }
}
