/// Permission to add a credential to one account. Printing it does not show its secret.
public struct Invitation: Sendable, CustomStringConvertible, CustomReflectable {
    private let token: String
    /// The link that it came in, if any. Its host is never contacted.
    private var link: PhoneLink?

    /// Reads a link, however it arrived. It touches no network.
    public init(scanned text: String) throws {
        guard let link = try? PhoneLink(parsing: text) else {
            throw LatchkeyError(.invalidInvitation, "the text is not an invitation link")
        }
        self.init(link)
    }

    package init(_ link: PhoneLink) {
        token = link.token
        self.link = link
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
        guard link.isFor(clientID: provider.clientID) else {
            throw LatchkeyError(.foreignInvitation, "the invitation is for another app")
        }
        return token
    }
}
