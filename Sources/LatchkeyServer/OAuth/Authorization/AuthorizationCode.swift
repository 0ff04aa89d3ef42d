/// What a code stands for. The ID of its seal becomes the ID of the grant that it buys.
struct AuthorizationCode: Sealable {
    static let purpose = "authorization code"
    static let lifetime: Int64 = 60

    let clientID: String
    let redirectURI: String?
    let permissions: Permissions
    let nonce: String?
    let codeChallenge: String?
    let keyThumbprint: String?
    let instanceID: String?
    let authentication: Authentication
    /// The browser's sign-in, where one led to the code.
    let sessionID: String?

    init(
        for request: AuthorizationRequest, redirectURI: String?, authentication: Authentication,
        sessionID: String? = nil
    ) {
        clientID = request.clientID
        self.redirectURI = redirectURI
        permissions = request.permissions
        nonce = request.nonce
        codeChallenge = request.codeChallenge
        keyThumbprint = request.keyThumbprint
        instanceID = request.instanceID
        self.authentication = authentication
        self.sessionID = sessionID
    }

    init(json: JSON.Object) throws {
        clientID = try json.require("client_id", .string)
        redirectURI = try json.optional("redirect_uri", .string)
        permissions = try Permissions(json: json)
        nonce = try json.optional("nonce", .string)
        codeChallenge = try json.optional("code_challenge", .string)
        keyThumbprint = try json.optional("dpop_jkt", .string)
        instanceID = try json.optional("instance", .string)
        authentication = try Authentication(json: json.require("signin", .object))
        sessionID = try json.optional("session", .string)
    }

    var json: JSON {
        JSON.Object([
            "client_id": clientID, "redirect_uri": redirectURI, "nonce": nonce, "code_challenge": codeChallenge,
            "dpop_jkt": keyThumbprint, "instance": instanceID, "signin": authentication, "session": sessionID,
        ]).merging(permissions.json).json
    }
}
