/// An absolute URI, split as RFC 3986 says and not normalised.
///
/// `URL` repairs what it is given, so two parties can read one text in two ways. This refuses instead. It also refuses
/// user information, which nothing here uses and which disguises a host.
package struct URI: Sendable {
    package static let maximumLength = 16_384
    private static let delimiters = ":/?#[]@!$&'()*+,;=%".bytes

    package let text: String
    package let scheme: String
    /// As written, with the brackets of an IPv6 address. Nil when there is no `//`.
    package let host: String?
    package let port: UInt16?
    package let path: String
    package let query: String?
    package let fragment: String?

    package init(_ text: String) throws {
        guard text.utf8.count <= Self.maximumLength else { throw MalformedInput("the URI is too long") }
        guard text.utf8.allSatisfy({ $0.isUnreserved || Self.delimiters.contains($0) }) else {
            throw MalformedInput("the URI has a space or another character that must be percent-encoded")
        }
        self.text = text
        var rest = text[...]
        fragment = Self.cutSuffix(after: "#", from: &rest)
        query = Self.cutSuffix(after: "?", from: &rest)
        guard let afterScheme = Self.cutSuffix(after: ":", from: &rest), rest.utf8.first?.isASCIILetter == true,
            rest.utf8.allSatisfy({ $0.isASCIILetter || $0.isASCIIDigit || "+-.".utf8.contains($0) })
        else { throw MalformedInput("the URI does not start with a scheme, such as https:") }
        scheme = String(rest)
        if afterScheme.hasPrefix("//") {
            let authority = Substring(afterScheme.utf8.dropFirst(2).prefix { $0 != UInt8(ascii: "/") })
            (host, port) = try Self.hostAndPort(authority)
            path = String(afterScheme[authority.endIndex...])
        } else {
            (host, port, path) = (nil, nil, afterScheme)
        }
    }

    /// The web origin as a browser spells it, or nil unless this is an `http` or `https` URI.
    package var origin: String? {
        let scheme = scheme.asciiLowercased
        guard let host, !host.isEmpty, scheme == "http" || scheme == "https" else { return nil }
        let usualPort: UInt16 = scheme == "http" ? 80 : 443
        let suffix = port.flatMap { $0 == usualPort ? nil : ":\($0)" } ?? ""
        return "\(scheme)://\(host.asciiLowercased)\(suffix)"
    }

    package var isLoopback: Bool { ["localhost", "127.0.0.1", "[::1]"].contains(host?.asciiLowercased) }

    /// HTTPS, or HTTP that never leaves the machine.
    package var isSecure: Bool { origin != nil && (scheme.asciiLowercased == "https" || isLoopback) }

    private static func cutSuffix(after separator: Unicode.Scalar, from text: inout Substring) -> String? {
        guard let index = text.utf8.firstIndex(where: { $0 == separator.value }) else { return nil }
        defer { text = text[..<index] }
        return String(text[text.utf8.index(after: index)...])
    }

    private static func hostAndPort(_ authority: Substring) throws -> (String, UInt16?) {
        let host: Substring
        if authority.hasPrefix("["), let close = authority.firstIndex(of: "]"),
            authority[..<close].utf8.dropFirst().allSatisfy({ $0.hexValue != nil || ":.".utf8.contains($0) })
        {
            host = authority[...close]
        } else {
            host = Substring(authority.utf8.prefix(while: \.isUnreserved))
        }
        let suffix = authority[host.endIndex...]
        if suffix.isEmpty { return (String(host), nil) }
        guard suffix.hasPrefix(":"), suffix.utf8.dropFirst().allSatisfy(\.isASCIIDigit),
            let port = UInt16(suffix.dropFirst())
        else { throw MalformedInput("the URI's host or port is not valid") }
        return (String(host), port)
    }
}
