/// What the transport profile's `serverData` stands for: a challenge, and all that it was given for.
struct UAFTicket: Sealable {
    static let purpose = "uaf request"
    static let lifetime: Int64 = 300

    var challenge: UAFChallenge
    let clientID: String
    /// The DPoP key and the attested instance that asked, which must also be those that answer.
    let keyThumbprint: String?
    let instanceID: String?
    var addressee = UAFSignIn.Addressee()
    /// For a registration, the fingerprint of its authority.
    var authority: String?
    var permissions = Permissions(scopes: [], resources: [])
    var nonce: String?
    /// For a sign-in that ends in a code at a `location`, and not in tokens.
    var codeRequest: AuthorizationRequest?
    var postsCode = false

    init(_ challenge: UAFChallenge, for caller: Caller) {
        self.challenge = challenge
        (clientID, keyThumbprint, instanceID) = (caller.client.id, caller.keyThumbprint, caller.instance?.id)
    }

    init(json: JSON.Object) throws {
        challenge = try UAFChallenge(serialized: json.require("challenge", .bytes))
        clientID = try json.require("client_id", .string)
        keyThumbprint = try json.optional("jkt", .string)
        instanceID = try json.optional("instance", .string)
        addressee = try UAFSignIn.Addressee(json: json)
        authority = try json.optional("authority", .string)
        permissions = try Permissions(json: json)
        nonce = try json.optional("nonce", .string)
        codeRequest = try json.optional("code", .object).map(AuthorizationRequest.init(json:))
        postsCode = try json.require("post", .bool)
    }

    var json: JSON {
        JSON.Object([
            "challenge": challenge.serialized.base64URL, "client_id": clientID, "jkt": keyThumbprint,
            "instance": instanceID, "authority": authority, "nonce": nonce, "code": codeRequest, "post": postsCode,
        ]).merging(addressee.json).merging(permissions.json).json
    }

    func checkBindings(to caller: Caller) throws {
        guard caller.holds(key: keyThumbprint), caller.isInstance(instanceID) else {
            throw UAFRefusal(.unauthorized, "the request was given to another DPoP key or app instance")
        }
    }

    func serverData(_ services: Services, at now: Int64) throws -> String {
        let sealed = try services.sealer.seal(self, at: now)
        guard sealed.utf8.count <= UAFHeader.maximumServerDataLength else {
            throw MalformedInput("the context is too long for serverData; shorten its scope, state or nonce")
        }
        return sealed
    }
}
