import LatchkeyCoding
import LatchkeyCore

struct TokenEndpoint: Sendable {
    let clientAuthentication: ClientAuthentication
    let code: CodeGrant
    let refresh: RefreshGrant
    let clientCredentials: ClientCredentialsGrant
    let backchannel: BackchannelGrant
    let device: DeviceGrant

    func exchange(_ request: Request) async throws -> HTTPResponse {
        let form = try request.form()
        guard let grantType = GrantType(rawValue: try form.require("grant_type")) else {
            throw Refusal(400, .unsupportedGrantType, "grant_type must be one of discovery's grant_types_supported")
        }
        let caller = try await clientAuthentication.callerSeekingTokens(request, form: form)
        try caller.client.require(grantType)
        let tokens =
            switch grantType {
            case .authorizationCode: try await code.redeem(form, caller: caller)
            case .refreshToken: try await refresh.redeem(form, caller: caller)
            case .clientCredentials: try await clientCredentials.redeem(form, caller: caller)
            case .ciba: try await backchannel.redeem(form, caller: caller)
            case .deviceCode: try await device.redeem(form, caller: caller)
            }
        return .json(tokens)
    }
}
