struct UserInfoEndpoint: Flow {
    let services: Services

    var routes: [Route] { [Route("GET", Endpoint.userInfo, claims), Route("POST", Endpoint.userInfo, claims)] }

    private func claims(_ request: Request) async throws -> HTTPResponse {
        let bearer = try await OwnAccessTokens(services).bearer(presentedToken(request), of: request, scope: .openID)
        let (user, token) = (bearer.user, bearer.token)
        let claims = JSON.Object([
            "sub": user.id, "email": token.hasScope(.email) ? user.email : nil,
            "external_id": bearer.client.receivesExternalID ? user.externalID : nil,
        ])
        return .json(claims.merging(token.hasScope(.profile) ? user.profileClaims : JSON.Object()))
    }

    /// In the header, or in a form body (RFC 6750 section 2.2). Never in the query.
    private func presentedToken(_ request: Request) throws -> PresentedToken {
        var headers = request.headers
        if request.method == "POST", headers.mediaType == Form.mediaType, let token = try request.form()["access_token"]
        {
            headers.append("Authorization", "Bearer " + token)
        }
        guard let presented = try PresentedToken(headers: headers) else {
            throw AccessTokenError(.missingToken, "send an access token")
        }
        return presented
    }
}
