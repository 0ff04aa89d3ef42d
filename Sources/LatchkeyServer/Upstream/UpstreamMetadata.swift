import LatchkeyCoding

/// The upstream provider's discovery document, checked against the issuer that the operator has named.
struct UpstreamMetadata: Sendable {
    let authorizationEndpoint: String
    let tokenEndpoint: String
    let userInfoEndpoint: String?
    let keys: KeySource
    /// RFC 9207: every authorization response carries `iss`.
    let namesItselfInCallbacks: Bool
    /// Only where it cannot take the secret in a header, which is the default.
    let wantsSecretInBody: Bool

    init(_ document: JSON.Object, issuer: URI) throws {
        let named = try document.require("issuer", .string)
        guard named.isSameBytes(as: issuer.text) else {
            throw MalformedInput("the provider calls itself \(named.printable(limit: 200)), not \(issuer.text)")
        }
        let endpoint = { (name: String) throws -> String in
            let uri = try URI(document.require(name, .string))
            // A remote provider has no business sending this server to its own loopback.
            guard uri.isSecure, uri.fragment == nil, issuer.isLoopback || !uri.isLoopback else {
                throw MalformedInput("\(name) must be a remote https URL")
            }
            return uri.text
        }
        authorizationEndpoint = try endpoint("authorization_endpoint")
        tokenEndpoint = try endpoint("token_endpoint")
        keys = try .published(url: endpoint("jwks_uri"))
        userInfoEndpoint = try document.optional("userinfo_endpoint", .string).map { _ in
            try endpoint("userinfo_endpoint")
        }
        namesItselfInCallbacks = try document.optional("authorization_response_iss_parameter_supported", .bool) ?? false
        let methods = try document.optional("token_endpoint_auth_methods_supported", .strings) ?? []
        wantsSecretInBody = methods.contains("client_secret_post") && !methods.contains("client_secret_basic")
    }
}
