/// The server's statement about itself in OpenID Federation, by which an app checks its provider.
struct EntityConfiguration: Flow {
    private static let type = "entity-statement+jwt"
    private static let lifetime: Int64 = 86400

    let services: Services

    var routes: [Route] { [Route("GET", "/.well-known/openid-federation", statement)] }

    private func statement(_ request: Request) throws -> HTTPResponse {
        let federation = settings.attestation.federation
        let tokenKeys = services.signingKeys.published(at: request.now)
        let ownKeys = federation.key.map(\.publicKey).map {
            JWKSet([JWKSet.Entry(id: $0.thumbprint, algorithm: JWSAlgorithm.es256.rawValue, key: $0)])
        }
        let claims = JSON.Object([
            "iss": services.issuer, "sub": services.issuer, "iat": request.now, "exp": request.now + Self.lifetime,
            "jwks": (ownKeys ?? tokenKeys).json, "metadata": metadata(tokenKeys: tokenKeys),
            "authority_hints": federation.authorityHints.isEmpty ? nil : federation.authorityHints,
        ])
        let jwt =
            try federation.key.map { key in
                let header = JSON.Object(["typ": Self.type, "kid": key.publicKey.thumbprint])
                return try UnsignedJWT(.es256, header: header, claims: claims).signed(by: key)
            } ?? services.signingKeys.sign(claims, type: Self.type, at: request.now)
        return HTTPResponse.file(jwt.bytes, type: "application/" + Self.type).shared(seconds: SigningKeys.cacheSeconds)
    }

    private func metadata(tokenKeys: JWKSet) -> JSON.Object {
        // The specification and IT-Wallet's apps have different names for it.
        let provider = settings.attestation.itWallet.map {
            JSON.Object(["jwks": tokenKeys.json, "aal_values_supported": [$0.assuranceLevel(issuer: services.issuer)]])
        }
        return JSON.Object([
            "federation_entity": JSON.Object(["organization_name": settings.brand.name]),
            "wallet_solution": provider, "wallet_provider": provider,
        ])
    }
}
