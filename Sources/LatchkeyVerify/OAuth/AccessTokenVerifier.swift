import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Checks the access tokens that reach your API. Make one, and share it between requests.
///
///     let verifier = AccessTokenVerifier(
///         issuer: "https://id.example.com", audience: "https://api.example.com", transport: SystemTransport())
///     let token = try await verifier.verify(request, scopes: ["orders"])
///
/// It asks the issuer for its keys only, so a revoked token passes until it expires. Use introspection where those
/// minutes matter.
public final class AccessTokenVerifier: Sendable {
    /// Records a DPoP proof's ID until a time, and returns false if it was recorded already.
    public typealias ReplayGuard = @Sendable (_ id: String, _ until: Date) async throws -> Bool

    private static let leeway: Int64 = 30

    private let issuer: String
    private let audience: String
    private let keys: IssuerKeys
    private let clock: any WallClock
    private let isFirstUse: ReplayGuard
    private let nonces: ProofNonces?

    /// Proofs are remembered in this process, unless `replayGuard` keeps them where all your API's nodes can see.
    /// With `nonces`, each proof must carry one, so answer a refusal with all of its `headers`.
    public init(
        issuer: String, audience: String, transport: any HTTPTransport, clock: any WallClock = SystemClock(),
        replayGuard: ReplayGuard? = nil, nonces: ProofNonces? = nil
    ) {
        self.issuer = issuer
        self.audience = audience
        self.clock = clock
        self.nonces = nonces
        keys = IssuerKeys(issuer: issuer, transport: transport, clock: clock)
        let seen = SeenProofs()
        isFirstUse = replayGuard ?? { try seen.record($0, until: $1.unixSeconds, at: clock.now.unixSeconds) }
    }

    /// Checks the token of a request, and its DPoP proof if it is bound to a key.
    ///
    /// - Parameters:
    ///   - request: Its `url` is the one that the client called, with your API's public scheme and host.
    ///   - scopes: The token must have all of these.
    ///   - acrValues: If any are given, the sign-in's `acr` must be one of them.
    ///   - maximumAge: How long ago the user may have signed in.
    public func verify(
        _ request: HTTPRequest, scopes: [Scope] = [], acrValues: [String] = [], maximumAge: Duration? = nil
    ) async throws(AccessTokenError) -> VerifiedAccessToken {
        guard let presented = try PresentedToken(headers: request.headers) else {
            throw AccessTokenError(.missingToken, "the request has no access token")
        }
        let now = clock.now.unixSeconds
        let token = try await token(presented, at: now)
        if let proof = try presented.proof(
            for: token, headers: request.headers, method: request.method, url: request.url, at: now)
        {
            try requireNonce(in: proof, at: now)
            try await refuseReplay(of: proof)
        }
        guard scopes.allSatisfy(token.hasScope) else {
            throw AccessTokenError(
                .insufficientScope, "the token lacks a scope", usesDPoP: presented.usesDPoP,
                needs: [("scope", scopes.map(\.rawValue).joined(separator: " "))])
        }
        let seconds = maximumAge?.components.seconds
        let signedInAt = try? token.claims.require("auth_time", .numericDate)
        guard acrValues.isEmpty || acrValues.containsSameBytes(as: token.claims["acr"]?.string ?? ""),
            seconds.map({ limit in signedInAt.map { now - $0 <= limit } ?? false }) ?? true
        else {
            let needs = [("acr_values", acrValues.joined(separator: " ")), ("max_age", seconds.map(String.init) ?? "")]
            throw AccessTokenError(
                .insufficientAuthentication, "the user must sign in again", usesDPoP: presented.usesDPoP,
                needs: needs.filter { !$0.1.isEmpty })
        }
        return token
    }

    private func token(_ presented: PresentedToken, at now: Int64) async throws(AccessTokenError) -> VerifiedAccessToken
    {
        do {
            let jwt = try UnverifiedJWT(presented.value)
            let token = try VerifiedAccessToken(
                jwt, claims: await keys.claims(of: jwt), issuer: issuer, at: now, leeway: Self.leeway)
            try token.requireAudience(audience)
            return token
        } catch let error as MalformedInput {
            throw AccessTokenError(.invalidToken, error.reason, usesDPoP: presented.usesDPoP)
        } catch {
            throw AccessTokenError(.unavailable, "\(error)")
        }
    }

    private func requireNonce(in proof: DPoPProof, at now: Int64) throws(AccessTokenError) {
        guard let nonces, !nonces.isFresh(proof.nonce ?? "", at: now) else { return }
        var demand = AccessTokenError(.nonceRequired, "the proof needs the nonce in DPoP-Nonce", usesDPoP: true)
        demand.nonce = nonces.current(at: now)
        throw demand
    }

    private func refuseReplay(of proof: DPoPProof) async throws(AccessTokenError) {
        let isFirst: Bool
        do {
            let id = (proof.keyThumbprint + proof.id).bytes.sha256.base64URL
            isFirst = try await isFirstUse(id, Date(unixSeconds: proof.expiresAt))
        } catch {
            throw AccessTokenError(.unavailable, "the proof could not be recorded")
        }
        guard isFirst else { throw AccessTokenError(.invalidProof, "the proof has been used before", usesDPoP: true) }
    }
}
