/// The paths of the OAuth endpoints. Clients learn them from discovery.
enum Endpoint {
    static let authorization = "/authorize"
    static let pushedAuthorization = "/par"
    static let challenge = "/authorize-challenge"
    static let deviceAuthorization = "/device-authorization"
    static let token = "/token"
    static let revocation = "/revoke"
    static let introspection = "/introspect"
    static let userInfo = "/userinfo"
    static let logout = "/logout"
    static let keys = "/jwks"
    static let nonce = "/nonce"
    static let instanceInitialization = "/instance-initialization"
    static let keyBinding = "/key-binding"
}

struct Discovery: Flow {
    let services: Services

    var routes: [Route] {
        let metadata = HTTPResponse.json(metadata).shared(seconds: 300)
        return [
            Route("GET", "/.well-known/openid-configuration") { _ in metadata },
            Route("GET", "/.well-known/oauth-authorization-server") { _ in metadata },
            Route("GET", Endpoint.keys) { request in
                .json(services.signingKeys.published(at: request.now).json).shared(seconds: SigningKeys.cacheSeconds)
            },
        ]
    }

    private var metadata: JSON.Object {
        let issuer = services.issuer
        let algorithms = JWSAlgorithm.allCases.map(\.rawValue)
        let secretMethods = ["client_secret_basic", "client_secret_post", "private_key_jwt"]
        let apiScopes = Set(settings.clients.flatMap(\.scopes)).sorted()
        return JSON.Object([
            "issuer": issuer,
            "authorization_endpoint": issuer + Endpoint.authorization,
            "pushed_authorization_request_endpoint": issuer + Endpoint.pushedAuthorization,
            "authorization_challenge_endpoint": issuer + Endpoint.challenge,
            "device_authorization_endpoint": issuer + Endpoint.deviceAuthorization,
            "backchannel_authentication_endpoint": issuer + BackchannelEndpoint.path,
            "backchannel_cancellation_endpoint": issuer + BackchannelEndpoint.path + "/cancel",
            "backchannel_token_delivery_modes_supported": ["poll"],
            "backchannel_user_code_parameter_supported": false,
            "token_endpoint": issuer + Endpoint.token,
            "revocation_endpoint": issuer + Endpoint.revocation,
            "introspection_endpoint": issuer + Endpoint.introspection,
            "userinfo_endpoint": issuer + Endpoint.userInfo,
            "end_session_endpoint": issuer + Endpoint.logout,
            "jwks_uri": issuer + Endpoint.keys,
            "scopes_supported": Permissions.standardScopes + apiScopes,
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GrantType.allCases.map(\.rawValue),
            "code_challenge_methods_supported": ["S256"],
            "prompt_values_supported": AuthorizationRequest.prompts,
            "acr_values_supported": Authentication.Strength.allCases.reversed().map(\.rawValue),
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["ES256", "RS256"],
            "claims_supported": [
                "iss", "sub", "auth_time", "acr", "amr", "name", "preferred_username", "email", "external_id",
            ],
            "token_endpoint_auth_methods_supported": ["none"] + secretMethods + ClientAttestation.methods,
            "token_endpoint_auth_signing_alg_values_supported": algorithms,
            "revocation_endpoint_auth_methods_supported": ["none"] + secretMethods,
            "revocation_endpoint_auth_signing_alg_values_supported": algorithms,
            "introspection_endpoint_auth_methods_supported": secretMethods,
            "introspection_endpoint_auth_signing_alg_values_supported": algorithms,
            "client_attestation_signing_alg_values_supported": ["ES256"],
            "client_attestation_pop_signing_alg_values_supported": algorithms,
            "client_attestation_pop_methods_supported": ["attestation_pop_jwt", "dpop_combined"],
            "instance_nonce_endpoint": issuer + Endpoint.nonce,
            "instance_initialization_endpoint": issuer + Endpoint.instanceInitialization,
            "key_binding_endpoint": issuer + Endpoint.keyBinding,
            "dpop_signing_alg_values_supported": algorithms,
            "authorization_response_iss_parameter_supported": true,
            "claims_parameter_supported": false,
            "request_parameter_supported": false,
            "request_uri_parameter_supported": false,
        ])
    }
}
