import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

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

extension Invitation: Codable {
    private enum CodingKeys: CodingKey {
        case link, token
    }

    public init(from decoder: any Decoder) throws {
        let members = try decoder.container(keyedBy: CodingKeys.self)
        do {
            if let link = try members.decodeIfPresent(String.self, forKey: .link) {
                try self.init(scanned: link)
            } else {
                try self.init(token: members.decode(String.self, forKey: .token))
            }
        } catch let error as LatchkeyError {
            throw DecodingError.dataCorrupted(.init(codingPath: decoder.codingPath, debugDescription: error.reason))
        }
    }

    /// Writes the secret. A link is kept whole, so that it still works only with its own service and app.
    public func encode(to encoder: any Encoder) throws {
        var members = encoder.container(keyedBy: CodingKeys.self)
        if let link {
            try members.encode(link.text, forKey: .link)
        } else {
            try members.encode(token, forKey: .token)
        }
    }
}
