import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyIdentity
import LatchkeyVerify

/// The clients that the server knows.
struct ClientRegistry: Sendable {
    let all: [Client]

    init(_ clients: [Client]) {
        all = clients
    }

    subscript(id: String) -> Client? { all.first { $0.id.isSameBytes(as: id) } }

    /// A client that has since been removed goes by its ID.
    func name(of id: String) -> String { self[id]?.name ?? id }

    func ids(notIn other: ClientRegistry) -> [String] { all.map(\.id).filter { other[$0] == nil } }

    /// Whether the operator has an app that could act as a user's phone.
    var hasPhoneApp: Bool { all.contains { $0.isFirstParty && !$0.isConfidential } }

    /// By ID, the terms of those that are only for some groups.
    var termsWithGroups: [String: ClientTerms] {
        Dictionary(all.filter { $0.terms.allowedGroups != nil }.map { ($0.id, $0.terms) }) { first, _ in first }
    }

    var apiScopes: [String] { all.flatMap(\.scopes) }

    func knows(scope: String) -> Bool {
        Client.standardScopes.contains(scope) || all.contains { $0.scopes.contains(scope) }
    }

    /// Those that the server needs a key for. A client that only acts for itself gets no ID token.
    var signingAlgorithms: Set<JWSAlgorithm> {
        Set([.es256] + all.filter { $0.grantTypes != [.clientCredentials] }.map(\.idTokenAlgorithm))
    }

    /// A scope that clients list is an API's, and only for them. That holds for `groups` too, if an API has such a scope.
    func offers(scope: String, to client: Client) -> Bool {
        guard client.mayHave(scope: scope) else { return false }
        return client.scopes.contains(scope) || !all.contains { $0.scopes.contains(scope) }
    }
}

extension Site {
    /// The issuer's own pages, and these clients' apps and sites. An iOS app writes the RP ID as its origin, and so
    /// does any script on that site, so it is accepted only for a client that has such an app.
    func relyingParty(for clients: [Client]) -> RelyingParty {
        let apps = clients.filter(\.isFirstParty)
        let iosOrigins = apps.allSatisfy { $0.iosBuilds.isEmpty } ? [] : ["https://" + relyingPartyID]
        return RelyingParty(id: relyingPartyID, origins: [issuer] + iosOrigins + apps.flatMap(\.webAuthnOrigins))
    }
}

extension Client {
    /// The paths of the invitation links that its app opens.
    var linkPaths: [String] { isFirstParty ? [PhoneLink.path, PhoneLink.path + "/" + id] : [] }
}
