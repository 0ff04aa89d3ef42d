import LatchkeyCoding

/// The token endpoint's reply (RFC 6749 section 5.1).
struct TokenResponse: Sendable, JSONRepresentable {
    let accessToken: String
    let isKeyBound: Bool
    let expiresIn: Int64
    let scope: String
    var refreshToken: String?
    var idToken: String?
    var approvalReceipt: String?
    var authorizationDetails: [JSON]?

    var json: JSON {
        JSON.Object([
            "access_token": accessToken, "token_type": isKeyBound ? "DPoP" : "Bearer", "expires_in": expiresIn,
            "scope": scope, "refresh_token": refreshToken, "id_token": idToken, "approval_receipt": approvalReceipt,
            "authorization_details": authorizationDetails,
        ]).json
    }
}
