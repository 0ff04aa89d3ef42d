import LatchkeyCoding

/// The reply to `GET /app-setup`: whether what an app believes of its client is so.
///
/// Of the client's redirects and apps it only confirms the one that was named.
package struct AppSetup: Sendable {
    package struct Question: Sendable {
        package let clientID: String
        package let redirectURI: String?
        /// Apple's: the team ID, a dot and the bundle ID.
        package let appID: String?

        package init(clientID: String, redirectURI: String? = nil, appID: String? = nil) {
            self.clientID = clientID
            self.redirectURI = redirectURI
            self.appID = appID
        }

        package init(form: Form) throws {
            try self.init(clientID: form.require("client_id"), redirectURI: form["redirect_uri"], appID: form["app_id"])
        }

        package var form: Form { ["client_id": clientID, "redirect_uri": redirectURI, "app_id": appID] }
    }

    package struct Client: Sendable {
        package var isFirstParty = false
        package var allowsNativeSignIn = false
        package var requiresDPoP = false
        package var requiresAttestation = false
        /// `ios` and `android`, where it has such an entry.
        package var platforms: [String] = []
        package var hasRedirectURI = false
        package var hasAppID = false

        package init() {}
    }

    package static let path = "/app-setup"

    package let relyingPartyID: String
    package let linkOrigin: String
    /// Nil unless there is a native client of that ID.
    package let client: Client?

    package init(relyingPartyID: String, linkOrigin: String, client: Client?) {
        self.relyingPartyID = relyingPartyID
        self.linkOrigin = linkOrigin
        self.client = client
    }
}

extension AppSetup: JSONRepresentable {
    package init(json: JSON.Object) throws {
        try self.init(
            relyingPartyID: json.require("rp_id", .string), linkOrigin: json.require("link_origin", .string),
            client: json.optional("client", .object).map(Client.init(json:)))
    }

    package var json: JSON { JSON.Object(["rp_id": relyingPartyID, "link_origin": linkOrigin, "client": client]).json }
}

extension AppSetup.Client: JSONRepresentable {
    fileprivate init(json: JSON.Object) throws {
        isFirstParty = try json.require("first_party", .bool)
        allowsNativeSignIn = try json.require("native_sign_in", .bool)
        requiresDPoP = try json.require("require_dpop", .bool)
        requiresAttestation = try json.require("require_attestation", .bool)
        platforms = try json.require("platforms", .strings)
        hasRedirectURI = try json.require("has_redirect_uri", .bool)
        hasAppID = try json.require("has_app_id", .bool)
    }

    package var json: JSON {
        JSON.Object([
            "first_party": isFirstParty, "native_sign_in": allowsNativeSignIn, "require_dpop": requiresDPoP,
            "require_attestation": requiresAttestation, "platforms": platforms, "has_redirect_uri": hasRedirectURI,
            "has_app_id": hasAppID,
        ]).json
    }
}
