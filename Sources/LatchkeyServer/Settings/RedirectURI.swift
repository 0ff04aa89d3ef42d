import LatchkeyCoding

/// A registered redirect URI, under the rules of RFC 8252.
struct RedirectURI: Sendable {
    enum Kind {
        case https, loopback, privateScheme
    }

    let uri: URI
    let kind: Kind

    init(_ text: String, isNative: Bool) throws {
        uri = try URI(text)
        guard uri.fragment == nil, !text.contains("*") else {
            throw MalformedInput("a redirect URI is matched exactly, and can have no fragment or wildcard")
        }
        switch uri.scheme {
        case "https" where uri.origin != nil:
            kind = .https
        case "http":
            guard uri.isLoopback else { throw MalformedInput("plain http is for 127.0.0.1 and [::1] only; use https") }
            kind = .loopback
        default:
            // Section 8.4. It also keeps out javascript:, data: and file:.
            guard uri.scheme.contains(".") else {
                throw MalformedInput(
                    "a private scheme must be a domain of yours in reverse, as in com.example.app:/done")
            }
            guard isNative else { throw MalformedInput("only a native client can have a private scheme") }
            kind = .privateScheme
        }
    }

    /// Byte for byte, except that a loopback address may have any port (section 7.3).
    func matches(_ text: String) -> Bool {
        if text.isSameBytes(as: uri.text) { return true }
        guard kind == .loopback, uri.host?.asciiLowercased != "localhost", let sent = try? URI(text) else {
            return false
        }
        return sent.scheme == uri.scheme && sent.host == uri.host && sent.path == uri.path && sent.query == uri.query
            && sent.fragment == nil && sent.port != 0
    }

    /// Whether only the client itself can receive what is sent here (section 8.6).
    var provesIdentity: Bool { kind == .https && !uri.isLoopback }
}
