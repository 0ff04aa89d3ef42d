/// Permission to add a credential to one account. Printing it does not show its secret.
public struct Invitation: Sendable, CustomStringConvertible, CustomReflectable {
    private let token: String
    /// Where the link pointed, and the app that it is meant for. Neither is ever contacted.
    private var link: (origin: String, clientID: String?)?

    /// Reads a link, however it arrived. It touches no network.
    public init(scanned text: String) throws {
        guard let uri = try? URI(text.trimmed), uri.isSecure, let origin = uri.origin, let token = uri.fragment else {
            throw Self.notALink
        }
        let segments = uri.path.split(atByte: "/")
        try self.init(token: token)
        if segments.dropLast().last == "go" {
            guard let clientID = try? Form.unescape(segments[segments.count - 1].utf8, plusIsSpace: false) else {
                throw Self.notALink
            }
            link = (origin, clientID)
        } else {
            guard segments.last == "go" else { throw Self.notALink }
            link = (origin, nil)
        }
    }

    /// Takes the token that the admin API returns beside the link.
    public init(token: String) throws {
        self.token = token.trimmed
        guard self.token.isPrintableASCII else { throw LatchkeyError(.invalidInvitation, "the token is not valid") }
    }

    /// Takes a JWT in which your existing login, as a trusted issuer of the server, vouches for the user.
    public init(trustedJWT: String) throws {
        try self.init(token: trustedJWT)
    }

    public var description: String { "an invitation" }
    public var customMirror: Mirror { Mirror(self, children: [:]) }

    /// The secret, once the link has been found to be meant for this client.
    func token(for provider: Provider, linkOrigin: URL?) throws -> String {
        guard let link else { return token }
        let linkOrigin = linkOrigin.flatMap { try? URI($0.absoluteString) }?.origin
        guard [provider.issuer.origin, linkOrigin].contains(link.origin) else {
            throw LatchkeyError(.foreignInvitation, "the invitation is for another service, at \(link.origin)")
        }
        guard link.clientID?.isSameBytes(as: provider.clientID) ?? true else {
            throw LatchkeyError(.foreignInvitation, "the invitation is for another app")
        }
        return token
    }

    private static let notALink = LatchkeyError(.invalidInvitation, "the text is not an invitation link")
}
