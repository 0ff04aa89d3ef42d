import LatchkeyCoding

/// The claims about the user that a client has asked for one by one (OpenID Connect Core, section 5.5).
package struct RequestedClaims: Sendable, Equatable {
    package let idToken: [String]
    package let userInfo: [String]
    /// Those that would give the same claims. The user consents to these.
    package let scopes: [String]

    package init(idToken: [String], userInfo: [String], scopes: [String]) {
        self.idToken = idToken
        self.userInfo = userInfo
        self.scopes = scopes
    }
}

extension RequestedClaims: JSONRepresentable, JSONColumn {
    package init(json: JSON.Object) throws {
        try self.init(
            idToken: json.require("id_token", .strings),
            userInfo: json.require("userinfo", .strings), scopes: json.require("scopes", .strings))
    }

    var object: JSON.Object { JSON.Object(["id_token": idToken, "userinfo": userInfo, "scopes": scopes]) }

    package var json: JSON { object.json }
}
