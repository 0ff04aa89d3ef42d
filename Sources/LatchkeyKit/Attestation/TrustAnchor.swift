import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The root of an OpenID Federation. An app that has one attests itself only to a provider that the anchor vouches for.
public struct TrustAnchor: Sendable {
    private static let maximumIntermediates = 2
    private static let maximumHints = 4

    private let entityID: String
    private let keys: JWKSet

    /// `keys` is the anchor's JWK Set, shipped with the app.
    public init(entityID: URL, keys: JSON) throws {
        self.entityID = entityID.absoluteString
        self.keys = try LatchkeyError.reading("the anchor's keys", as: .invalidConfiguration) {
            try JWKSet(json: keys.requireObject("the key set"))
        }
    }

    /// Throws unless a chain of statements leads from the provider's entity configuration to this anchor.
    func check(_ provider: String, transport: any HTTPTransport, time: ProviderTime) async throws {
        do {
            _ = try await configuration(
                of: provider, intermediates: Self.maximumIntermediates, Fetcher(transport: transport, time: time))
        } catch let error as MalformedInput {
            throw LatchkeyError(.untrustedProvider, "the trust anchor does not vouch for \(provider): \(error.reason)")
        }
    }

    /// The entity's own configuration, once it is known to be signed by a key that a trusted superior gives for it.
    private func configuration(of entity: String, intermediates: Int, _ fetcher: Fetcher) async throws -> JSON.Object {
        let own = try await fetcher.statement(at: entity.withoutFinalSlash + "/.well-known/openid-federation")
        if entity.isSameBytes(as: entityID) {
            return try fetcher.claims(of: own, by: entity, about: entity, keys: keys)
        }
        let selfSigned = try fetcher.claims(
            of: own, by: entity, about: entity, keys: Self.keys(in: own.unverifiedClaims))
        let hints = try selfSigned.require("authority_hints", .strings)
        var failure: any Error = MalformedInput("its authority_hints do not lead to the anchor")
        let superiors = hints.containsSameBytes(as: entityID) ? [entityID] : intermediates > 0 ? hints : []
        for superior in superiors.prefix(Self.maximumHints) {
            do {
                let above = try await configuration(of: superior, intermediates: intermediates - 1, fetcher)
                guard let endpoint = above["metadata"]?["federation_entity"]?["federation_fetch_endpoint"]?.string
                else {
                    throw MalformedInput("a superior has no federation_fetch_endpoint")
                }
                let statement = try await fetcher.statement(at: (["sub": entity] as Form).appended(to: endpoint))
                let vouched = try fetcher.claims(of: statement, by: superior, about: entity, keys: Self.keys(in: above))
                return try fetcher.claims(of: own, by: entity, about: entity, keys: Self.keys(in: vouched))
            } catch  where !(error is CancellationError) {
                failure = error
            }
        }
        throw failure
    }

    private static func keys(in statement: JSON.Object) throws -> JWKSet {
        try JWKSet(json: statement.require("jwks", .object))
    }
}

private struct Fetcher {
    let transport: any HTTPTransport
    let time: ProviderTime

    func statement(at url: String) async throws -> UnverifiedJWT {
        guard try URI(url).isSecure else { throw MalformedInput("a statement's URL is not https") }
        let response = try await transport.send(HTTPRequest(url: url))
        guard response.status == 200 else {
            throw MalformedInput("asking for a statement gave status \(response.status)")
        }
        return try UnverifiedJWT(String(decoding: response.body, as: UTF8.self).trimmed)
    }

    func claims(of jwt: UnverifiedJWT, by issuer: String, about subject: String, keys: JWKSet) throws -> JSON.Object {
        guard jwt.hasType("entity-statement+jwt"), let claims = jwt.claims(signedByOneOf: keys) else {
            throw MalformedInput("a statement is not signed by a key that is vouched for")
        }
        guard try claims.require("iss", .string).isSameBytes(as: issuer),
            try claims.require("sub", .string).isSameBytes(as: subject)
        else { throw MalformedInput("a statement is by, or about, another entity") }
        guard try claims.require("exp", .numericDate) > time.now,
            try claims.require("iat", .numericDate) <= time.now + 60
        else { throw MalformedInput("a statement has expired, or is not valid yet") }
        guard claims["crit"] == nil else { throw MalformedInput("a statement has critical claims") }
        return claims
    }
}
