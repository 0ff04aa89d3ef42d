import LatchkeyCoding
import LatchkeyCore

/// A discovery document (OpenID Connect Discovery, RFC 8414) that has been checked against the configured issuer.
struct ProviderMetadata: Sendable {
    enum Endpoint: String, CaseIterable {
        case authorization = "authorization_endpoint"
        case token = "token_endpoint"
        case keys = "jwks_uri"
        case userInfo = "userinfo_endpoint"
        case revocation = "revocation_endpoint"
        case endSession = "end_session_endpoint"
        case deviceAuthorization = "device_authorization_endpoint"
        case pushedRequest = "pushed_authorization_request_endpoint"
        case challenge = "authorization_challenge_endpoint"
    }

    private(set) var endpoints: [Endpoint: String] = [:]
    /// Nil when the provider does not say. Many that support PKCE do not.
    let pkceMethods: [String]?
    /// In the provider's order. Empty when it does not say.
    let secretMethods: [ClientSecret.Method]
    /// Whether the provider lists its scopes, and `offline_access` is not among them.
    let lacksOfflineScope: Bool
    let offersDPoP: Bool
    let offersAttestation: Bool
    /// RFC 9207: every authorization response carries `iss`.
    let namesItselfInCallbacks: Bool

    var mayOfferS256: Bool { pkceMethods?.contains("S256") ?? true }

    init(_ document: JSON.Object, issuer: URI) throws {
        let named = try document.require("issuer", .string)
        guard named.isSameBytes(as: issuer.text) else {
            let advice =
                named.contains("{tenantid}")
                ? "; use the issuer of one tenant, with its ID"
                : "; if it is the one you mean, spell the issuer as it does"
            throw LatchkeyError(
                .issuerMismatch, "the provider calls itself \(named.printable(limit: 200)), not \(issuer.text)\(advice)"
            )
        }
        pkceMethods = try document.optional("code_challenge_methods_supported", .strings)
        let methods = document["token_endpoint_auth_methods_supported"]?.array?.compactMap(\.string) ?? []
        secretMethods = methods.compactMap(ClientSecret.Method.init)
        let scopes = document["scopes_supported"]?.array?.compactMap(\.string) ?? []
        // Azure AD B2C lists `openid` alone, and gives no refresh token without `offline_access`.
        let isFullList = scopes.contains { $0 != Scope.openID.rawValue }
        lacksOfflineScope = isFullList && !scopes.containsSameBytes(as: Scope.offlineAccess.rawValue)
        offersDPoP = document["dpop_signing_alg_values_supported"]?.array?.contains(.string("ES256")) ?? false
        offersAttestation = document["key_binding_endpoint"]?.string != nil
        namesItselfInCallbacks = try document.optional("authorization_response_iss_parameter_supported", .bool) ?? false
        for endpoint in Endpoint.allCases {
            // Some providers send an empty string for one that they lack.
            guard let url = try document.optional(endpoint.rawValue, .string), !url.isEmpty else { continue }
            // A remote provider has no business pointing the app at plain HTTP on the user's own machine.
            guard let uri = try? URI(url), uri.isSecure, uri.fragment == nil,
                issuer.isLoopback || uri.scheme.asciiLowercased == "https"
            else { throw MalformedInput("\(endpoint.rawValue) is not an https URL") }
            endpoints[endpoint] = url
        }
        guard endpoints[.token] != nil else {
            throw LatchkeyError(.codeFlowUnsupported, "the provider has no token endpoint")
        }
    }
}
