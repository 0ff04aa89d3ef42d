import LatchkeyCoding
import LatchkeyCore

/// All that is saved of a sign-in.
struct Session: Sendable {
    /// Why a sign-in that is kept, since the cause may pass, cannot be used now.
    enum Obstacle: String {
        case needsSignIn = "needs_sign_in"
        case suspended
    }

    static let version: Int64 = 1
    /// The key in `accessTokens` of the token that is good for all of `resources`.
    static let wholeGrant = ""
    /// The key of the token that is good for the account API alone. No URI can be spelled so.
    static let accountOnly = " account"

    /// It lasts while the same user stays signed in, so that an `Account` never acts for somebody else.
    var id: String
    var scopes: [Scope]
    var resources: [String]
    /// By resource.
    var accessTokens: [String: AccessToken]
    var refreshToken: String?
    var idToken: String?
    var claims: JSON.Object
    /// Of the DPoP key that the provider was shown, if any.
    var keyThumbprint: String?
    var clockOffset: Int64
    /// The installation that gave the grant. Nil at a provider that is not Latchkey.
    var home: InstallationID?
    /// What the sign-in asked for, where `scopes` is what the provider reported. Nil in a record that does not say.
    var askedScopes: [Scope]?
    /// Whether the provider has shown that it refreshes only when it is told the scopes again.
    var refreshNeedsScope = false
    /// The refresh tokens of the sign-ins that this one replaced, until the provider has revoked them.
    var replacedTokens: [String] = []
    /// The next refresh that succeeds clears it.
    var obstacle: Obstacle?

    /// Its own, and those that it replaced.
    var refreshTokens: [String] { replacedTokens + [refreshToken].compactMap { $0 } }

    /// Some other providers end all of a user's tokens with any one.
    var endsGrantsSingly: Bool { home != nil }

    var subject: String? { claims["sub"]?.string }

    /// `scopes`, with the two that providers often leave out of what they report.
    var heldScopes: [Scope] {
        let implied: [Scope] = (subject == nil ? [] : [.openID]) + (refreshToken == nil ? [] : [.offlineAccess])
        return scopes + implied.filter { !scopes.contains($0) }
    }

    func isSameUser(as subject: String?) -> Bool {
        subject.flatMap { self.subject?.isSameBytes(as: $0) } ?? false
    }
}

extension Session {
    init(stored: JSON.Object) throws {
        let tokens = try stored.require("access_tokens", .object).members.map {
            ($0.name, try AccessToken(stored: $0.value.requireObject("an access token")))
        }
        try self.init(
            id: stored.require("id", .string), scopes: stored.require("scope", .scopes),
            resources: stored.require("resources", .strings),
            accessTokens: Dictionary(tokens) { first, _ in first },
            refreshToken: stored.optional("refresh_token", .string), idToken: stored.optional("id_token", .string),
            claims: stored.require("claims", .object), keyThumbprint: stored.optional("key", .string),
            clockOffset: min(max(stored.require("clock_offset", .integer), -1 << 42), 1 << 42),
            home: InstallationID(stored.optional("installation", .string)),
            askedScopes: stored.optional("asked_scope", .scopes),
            refreshNeedsScope: stored.optional("refresh_needs_scope", .bool) ?? false,
            replacedTokens: stored.optional("replaced_tokens", .strings) ?? [],
            obstacle: stored.optional("obstacle", .string).flatMap(Obstacle.init(rawValue:)))
    }

    var stored: JSON.Object {
        JSON.Object([
            "version": Self.version, "id": id, "scope": scopes.spaceSeparated, "resources": resources,
            "access_tokens": accessTokens.reduce(into: JSON.Object()) { $0[$1.key] = $1.value.stored.json },
            "refresh_token": refreshToken, "id_token": idToken, "claims": claims, "key": keyThumbprint,
            "clock_offset": clockOffset, "installation": home?.text, "replaced_tokens": replacedTokens.unlessEmpty,
            "asked_scope": askedScopes?.spaceSeparated, "refresh_needs_scope": refreshNeedsScope,
            "obstacle": obstacle?.rawValue,
        ])
    }
}
