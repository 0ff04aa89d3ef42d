import LatchkeyCoding
import LatchkeyStore

// Reading scopes and resources (RFC 8707) from a request, cut to what its client may have.

extension Permissions {
    /// A scope that the server has never heard of is dropped, as OpenID Connect asks. One that it knows and this
    /// client may not have is refused.
    init(requestedIn form: Form, by client: Client, among clients: ClientRegistry, issuer: String) throws {
        let known = Client.standardScopes + clients.apiScopes
        let scopes = try Self.scopes(in: form).filter(known.contains)
        if let refused = scopes.first(where: { !client.mayHave(scope: $0) }) {
            throw Refusal(400, .invalidScope, "this client may not have the scope \(refused)")
        }
        self.init(scopes: scopes, resources: try Self.resources(in: form, among: client.resources + [issuer]))
        if !client.grantTypes.contains(.refreshToken) { remove(.offlineAccess) }
    }

    /// For a grant that a phishing page could have relayed, or that has no user.
    func refusingAccountScope() throws -> Permissions {
        guard !has(.account) else {
            throw Refusal(400, .invalidScope, "the scope account needs a sign-in on the device that asks for it")
        }
        return self
    }

    /// The part that a token request asks for, less whatever the client has lost since.
    func narrowed(by form: Form = [:], for client: Client, issuer: String) throws -> Permissions {
        let asked = try Self.scopes(in: form)
        guard asked.allSatisfy(scopes.contains) else {
            throw Refusal(400, .invalidScope, "the scope is wider than what was granted")
        }
        let stillAllowed = resources.filter { client.resources.contains($0) || $0 == issuer }
        let targets = try Self.resources(in: form, among: stillAllowed + [issuer])
        return Permissions(
            scopes: (asked.isEmpty ? scopes : asked).filter(client.mayHave),
            resources: targets.isEmpty ? stillAllowed : targets)
    }

    /// Without repeats. They are ASCII, so they can be compared as strings.
    static func scopes(in form: Form) throws -> [String] {
        let scopes = (form["scope"] ?? "").split(atByte: " ")
        guard scopes.count <= 50, scopes.allSatisfy(Client.isScope) else {
            throw Refusal(400, .invalidScope, "scope must be at most 50 names of visible ASCII, between spaces")
        }
        return scopes.withoutRepeats
    }

    static func resources(in form: Form, among allowed: [String]) throws -> [String] {
        guard form.all("resource").allSatisfy(allowed.containsSameBytes) else {
            throw Refusal(400, .invalidTarget, "a resource is not among those that this client or grant has")
        }
        return form.all("resource").withoutRepeats
    }
}

extension [String] {
    fileprivate var withoutRepeats: [String] {
        reduce(into: []) { if !$0.contains($1) { $0.append($1) } }
    }
}
