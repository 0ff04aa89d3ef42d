struct TokenEndpoint: Flow {
    let services: Services

    var routes: [Route] { [Route("POST", Endpoint.token, exchange)] }

    private func exchange(_ request: Request) async throws -> HTTPResponse {
        let form = try request.form()
        guard let grantType = GrantType(rawValue: try form.require("grant_type")) else {
            throw Refusal(400, "unsupported_grant_type", "grant_type must be one of discovery's grant_types_supported")
        }
        let caller = try await ClientAuthentication(services).callerSeekingTokens(request, form: form)
        try caller.require(grantType)
        let tokens =
            switch grantType {
            case .authorizationCode: try await CodeGrant(services).redeem(form, caller: caller, request: request)
            case .refreshToken: try await RefreshGrant(services).redeem(form, caller: caller, request: request)
            case .clientCredentials:
                try await ClientCredentialsGrant(services).redeem(form, caller: caller, request: request)
            case .ciba: try await BackchannelGrant(services).redeem(form, caller: caller, request: request)
            case .deviceCode: try await DeviceGrant(services).redeem(form, caller: caller, request: request)
            }
        return .json(tokens)
    }
}
