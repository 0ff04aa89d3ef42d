import LatchkeyCoding
import LatchkeyCore
import LatchkeyStore

// Reading scopes and resources (RFC 8707) from a request, cut to what its client may have.

extension Permissions {
    /// A scope that the server has never heard of is dropped, as OpenID Connect asks. One that it knows and this
    /// client may not have is refused.
    init(requestedIn form: Form, by client: Client, among clients: ClientRegistry, issuer: String) throws {
        let scopes = try Self.scopes(in: form).filter(clients.knows(scope:))
        if let refused = scopes.first(where: { !clients.offers(scope: $0, to: client) }) {
            throw Refusal(
                400, .invalidScope,
                "the client \(client.id) may not have the scope \(refused); add it to its scopes, or use another client"
            )
        }
        self.init(
            scopes: scopes, resources: try Self.resources(form.all("resource"), among: client.resources + [issuer]))
        if has(.openID) { claims = try ClaimsParameter(in: form).requested }
        if !client.grantTypes.contains(.refreshToken) { remove(.offlineAccess) }
    }

    /// With the client's `default_audience`, if the request named no resource.
    func withDefaultAudience(of client: Client, issuer: String) -> Permissions {
        guard resources.isEmpty, let audience = client.defaultAudience else { return self }
        // These scopes are of use only here. Having the API beside it still keeps a bearer token from the account.
        let isAlsoForIssuer = (has(.openID) || has(.account)) && audience != issuer
        var permissions = self
        permissions.resources = [audience] + (isAlsoForIssuer ? [issuer] : [])
        return permissions
    }

    /// For a grant that a phishing page could have relayed, or that has no user.
    func refusingAccountScope() throws -> Permissions {
        guard !has(.account) else {
            throw Refusal(400, .invalidScope, "the scope account needs a sign-in on the device that asks for it")
        }
        return self
    }

    /// The scopes that a refresh asks for. Many clients repeat what they first sent, so what was dropped then is
    /// dropped again, also if it has become another client's since.
    func withScopes(askedIn form: Form, by client: Client, among clients: ClientRegistry) throws -> Permissions {
        let sent = try Self.scopes(in: form)
        guard !sent.isEmpty else { return self }
        var asked = self
        asked.scopes = sent.filter { scopes.contains($0) || clients.offers(scope: $0, to: client) }
        if let wider = asked.scopes.first(where: { !scopes.contains($0) }) {
            throw Refusal(400, .invalidScope, "the scope \(wider) was not granted; leave it out, or sign in again")
        }
        return asked
    }

    /// For these resources, or else for all of its own, less whatever the client has lost since.
    func narrowed(to targets: [String] = [], for client: Client, issuer: String) throws -> Permissions {
        let stillAllowed = resources.filter { client.hasResource($0) || $0 == issuer }
        var narrowed = self
        narrowed.scopes = scopes.filter(client.mayHave)
        narrowed.resources =
            targets.isEmpty ? stillAllowed : try Self.resources(targets, among: stillAllowed + [issuer])
        // The app goes on sending its token to an API that the settings no longer name, which must not get the account.
        if targets.isEmpty, namesAnAPI(besides: issuer), !narrowed.namesAnAPI(besides: issuer) {
            narrowed.remove(.account)
        }
        return narrowed
    }

    private func namesAnAPI(besides issuer: String) -> Bool {
        resources.contains { $0 != issuer } || !scopes.allSatisfy(Client.standardScopes.contains)
    }

    /// Without repeats. They are ASCII, so they can be compared as strings.
    static func scopes(in form: Form) throws -> [String] {
        let scopes = (form["scope"] ?? "").split(atByte: " ")
        guard scopes.count <= 50, scopes.allSatisfy(Client.isScope) else {
            throw Refusal(400, .invalidScope, "scope must be at most 50 names of visible ASCII, between spaces")
        }
        return scopes.withoutRepeats
    }

    /// As the settings spell them, which is what an API compares its audience with.
    static func resources(_ sent: [String], among allowed: [String]) throws -> [String] {
        try sent.map { resource in
            let exact = allowed.first { $0.isSameBytes(as: resource) }
            guard let registered = exact ?? allowed.first(where: resource.isSameURL(as:)) else {
                throw Refusal(400, .invalidTarget, "a resource is not among those that this client or grant has")
            }
            return registered
        }.withoutRepeats
    }
}

extension [String] {
    fileprivate var withoutRepeats: [String] {
        reduce(into: []) { if !$0.contains($1) { $0.append($1) } }
    }
}
