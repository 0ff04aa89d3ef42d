enum GrantType: String, Sendable, CaseIterable {
    case authorizationCode = "authorization_code"
    case refreshToken = "refresh_token"
    case clientCredentials = "client_credentials"
    case deviceCode = "urn:ietf:params:oauth:grant-type:device_code"
    case ciba = "urn:openid:params:grant-type:ciba"

    var needsConfidentialClient: Bool { self == .clientCredentials || self == .ciba }
}
