import LatchkeyCoding
import LatchkeyCore

/// The scopes and resources (RFC 8707) that a client asks for, or has been given.
package struct Permissions: Sendable, Equatable {
    package var scopes: [String]
    package var resources: [String]
    package var claims: RequestedClaims?

    package init(scopes: [String], resources: [String]) {
        self.scopes = scopes
        self.resources = resources
    }

    /// Reads them from the object of the request that they are part of.
    package init(json: JSON.Object) throws {
        scopes = try json.require("scope", .string).split(atByte: " ")
        resources = try json.optional("resource", .strings) ?? []
        claims = try json.optional("claims", .object).map(RequestedClaims.init(json:))
    }

    package var members: JSON.Object {
        JSON.Object(["scope": scopeText, "resource": resources.isEmpty ? nil : resources, "claims": claims])
    }

    /// As OAuth's `scope` parameter spells them.
    package var scopeText: String { scopes.joined(separator: " ") }

    /// The scopes that a user is asked about: with those that stand for single claims.
    package var scopesToConsentTo: [String] { scopes + (claims?.scopes ?? []).filter { !scopes.contains($0) } }

    package func has(_ scope: Scope) -> Bool { scopes.contains(scope.rawValue) }

    package mutating func remove(_ scope: Scope) { scopes.removeAll { $0 == scope.rawValue } }
}
