import LatchkeyCoding

/// What a QR code holds and a tap opens: `<link_origin>/go#<token>`, or `/go/<client_id>#<token>` for one app.
///
/// Invitations and sign-ins have links of this one form, and only this type reads or writes them.
package struct PhoneLink: Sendable {
    package static let path = "/go"
    /// The token may be a trusted issuer's JWT.
    private static let tokenLengths = 1...8192

    package let origin: String
    package let clientID: String?
    package let token: String

    package init(origin: String, clientID: String? = nil, token: String) {
        self.origin = origin
        self.clientID = clientID
        self.token = token
    }

    /// Reads a link however it arrived. White space anywhere is dropped, since mail programs wrap long lines.
    package init(parsing text: String) throws {
        let uri = try URI(String(String.UnicodeScalarView(text.unicodeScalars.filter { !$0.properties.isWhitespace })))
        let segments = uri.path.split(atByte: "/")
        guard let origin = uri.origin, uri.isSecure, segments.first == "go", segments.count <= 2,
            let token = uri.fragment, Self.tokenLengths.contains(token.utf8.count),
            token.utf8.allSatisfy(\.isUnreserved)
        else { throw MalformedInput("this is not a Latchkey link") }
        try self.init(
            origin: origin, clientID: segments.dropFirst().first.map { try Form.unescape($0.utf8, plusIsSpace: false) },
            token: token)
    }

    /// A link that names no app is for any.
    package func isFor(clientID: String) -> Bool {
        guard let named = self.clientID else { return true }
        return named.isSameBytes(as: clientID)
    }

    package var text: String { origin + Self.path + (clientID.map { "/" + Form.escape($0) } ?? "") + "#" + token }
}
