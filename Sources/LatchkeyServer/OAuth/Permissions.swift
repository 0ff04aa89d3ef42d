/// The scopes and resources (RFC 8707) that a client asks for, cut to what it may have.
struct Permissions: Sendable {
    static let standardScopes = ["openid", "profile", "email", "offline_access", "account"]

    var scopes: [String]
    var resources: [String]

    init(scopes: [String], resources: [String]) {
        self.scopes = scopes
        self.resources = resources
    }

    /// A scope that the server has never heard of is dropped, as OpenID Connect asks. One that it knows and this
    /// client may not have is refused.
    init(requestedIn form: Form, by client: Client, settings: Settings) throws {
        let known = Self.standardScopes + settings.clients.flatMap(\.scopes)
        scopes = try Self.scopes(in: form).filter(known.contains)
        if let refused = scopes.first(where: { !client.mayHave(scope: $0) }) {
            throw Refusal(400, "invalid_scope", "this client may not have the scope \(refused)")
        }
        if !client.grantTypes.contains(.refreshToken) { scopes.removeAll { $0 == "offline_access" } }
        resources = try Self.resources(in: form, among: client.resources + [settings.site.issuer])
    }

    init(json: JSON.Object) throws {
        scopes = try json.require("scope", .string).split(atByte: " ")
        resources = try json.optional("resource", .list(of: .string)) ?? []
    }

    var json: JSON.Object {
        JSON.Object(["scope": scopes.joined(separator: " "), "resource": resources.isEmpty ? nil : resources])
    }

    /// For a grant that a phishing page could have relayed, or that has no user.
    func refusingAccountScope() throws -> Permissions {
        guard !scopes.contains("account") else {
            throw Refusal(400, "invalid_scope", "the scope account needs a sign-in on the device that asks for it")
        }
        return self
    }

    /// The part that a token request asks for, less whatever the client has lost since.
    func narrowed(by form: Form, for client: Client, issuer: String) throws -> Permissions {
        let asked = try Self.scopes(in: form)
        guard asked.allSatisfy(scopes.contains) else {
            throw Refusal(400, "invalid_scope", "the scope is wider than what was granted")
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
        guard scopes.count <= 50, scopes.allSatisfy(isScope) else {
            throw Refusal(400, "invalid_scope", "scope must be at most 50 names of visible ASCII, between spaces")
        }
        return scopes.withoutRepeats
    }

    static func resources(in form: Form, among allowed: [String]) throws -> [String] {
        guard form.all("resource").allSatisfy(allowed.containsSameBytes) else {
            throw Refusal(400, "invalid_target", "a resource is not among those that this client or grant has")
        }
        return form.all("resource").withoutRepeats
    }

    static func checkedAPIScope(_ text: String) throws -> String {
        guard isScope(text) else {
            throw MalformedInput("a scope is visible ASCII, without spaces, quotes or backslashes")
        }
        guard !standardScopes.contains(text) else {
            throw MalformedInput("the standard scopes need no listing; remove it")
        }
        return text
    }

    static func checkedResource(_ text: String) throws -> String {
        guard try URI(text).fragment == nil else { throw MalformedInput("a resource is a URI without a fragment") }
        return text
    }

    private static func isScope(_ text: String) -> Bool {
        (1...200).contains(text.utf8.count)
            && text.utf8.allSatisfy { (0x21...0x7E).contains($0) && $0 != 0x22 && $0 != 0x5C }
    }
}

extension Client {
    func mayHave(scope: String) -> Bool {
        scope == "account" ? isFirstParty : Permissions.standardScopes.contains(scope) || scopes.contains(scope)
    }
}

extension [String] {
    fileprivate var withoutRepeats: [String] {
        reduce(into: []) { if !$0.contains($1) { $0.append($1) } }
    }
}
