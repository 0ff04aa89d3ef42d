import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport
import LatchkeyVerify

/// The one place where a grant becomes tokens.
struct TokenIssuer: Sendable {
    let issuer: String
    let lifetimes: Lifetimes
    let signingKeys: SigningKeys
    let keyedHash: KeyedHash

    /// With all of the grant's permissions that its client still has.
    func tokens(for live: LiveGrant, nonce: String? = nil, caller: Caller) throws -> TokenResponse {
        let permissions = try live.grant.permissions.narrowed(for: caller.client, issuer: issuer)
        return try tokens(for: live, limitedTo: permissions, nonce: nonce, caller: caller)
    }

    /// `permissions` are a part of the grant's.
    func tokens(for live: LiveGrant, limitedTo permissions: Permissions, nonce: String? = nil, caller: Caller) throws
        -> TokenResponse
    {
        let authentication = live.grant.authentication
        let signIn = JSON.Object([
            "auth_time": authentication.time, "acr": authentication.strength.rawValue,
            "amr": authentication.methods.map(\.rawValue),
        ])
        var claims = accessClaims(subject: live.user.id, permissions, caller: caller).merging(signIn)
        claims["grant_id"] = live.grant.id.json
        if caller.instance != nil { claims["device_id"] = live.grant.deviceID?.json }
        UserClaim.add(to: &claims, in: .accessToken, of: live.user, for: caller.client, hasScope: permissions.has)
        var reply = try response(with: claims, permissions, caller: caller)

        if live.grant.permissions.has(.offlineAccess) {
            reply.refreshToken = RefreshToken(of: live.grant).text(keyedHash: keyedHash)
        }
        if permissions.has(.openID) {
            var claims = JSON.Object([
                "iss": issuer, "sub": live.user.id, "aud": caller.clientID, "iat": caller.now,
                "exp": caller.now + lifetime(for: caller), "nonce": nonce,
                "at_hash": reply.accessToken.bytes.sha256.prefix(16).base64URL,
            ]).merging(signIn)
            // Not one for the whole browser sign-in: some apps remember only the last session that had a `sid`.
            if caller.takesLogouts { claims["sid"] = live.grant.id.json }
            UserClaim.add(
                to: &claims, in: .idToken, of: live.user, for: caller.client, hasScope: permissions.has,
                asked: permissions.claims?.idToken)
            reply.idToken = try signingKeys.sign(
                claims, type: "JWT", algorithm: caller.client.idTokenAlgorithm, at: caller.now)
        }
        return reply
    }

    /// For a client that acts for itself.
    func clientToken(with permissions: Permissions, caller: Caller) throws -> TokenResponse {
        try response(
            with: accessClaims(subject: caller.clientID, permissions, caller: caller), permissions, caller: caller)
    }

    /// Of access tokens and ID tokens, in seconds.
    private func lifetime(for caller: Caller) -> Int64 { lifetimes.overridden(by: caller.terms.lifetimes).accessToken }

    /// RFC 9068.
    private func accessClaims(subject: String, _ permissions: Permissions, caller: Caller) -> JSON.Object {
        let resources = permissions.resources
        let audience = resources.count > 1 ? resources.json : (resources.first ?? issuer).json
        return JSON.Object([
            "iss": issuer, "sub": subject, "aud": audience, "client_id": caller.clientID, "iat": caller.now,
            "exp": caller.now + lifetime(for: caller), "jti": PublicRandom.bytes(16).base64URL,
            "scope": permissions.scopeText,
            "cnf": caller.keyThumbprint.map { JSON.Object(["jkt": $0]) },
            "device_id": caller.instance?.deviceID, "attestation": caller.instance?.level?.rawValue,
        ])
    }

    private func response(with claims: JSON.Object, _ permissions: Permissions, caller: Caller) throws -> TokenResponse
    {
        TokenResponse(
            accessToken: try signingKeys.sign(claims, type: VerifiedAccessToken.type, at: caller.now),
            isKeyBound: caller.keyThumbprint != nil, expiresIn: lifetime(for: caller), scope: permissions.scopeText)
    }
}
