import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport
import LatchkeyVerify

/// What the transport profile's `serverData` stands for: a challenge, and all that it was given for.
struct UAFTicket: Sealable {
    static let purpose = "uaf request"
    static let lifetime: Int64 = 300

    var challenge: UAFChallenge
    /// Who must answer: who asked, with the key that they named.
    var binding: SenderBinding
    var expectedUser = ExpectedUser()
    /// For a registration, the fingerprint of its authority.
    var authority: String?
    var permissions = Permissions(scopes: [], resources: [])
    var nonce: String?
    /// The `acr_values`, unless `codeRequest` has them.
    var strengths: [Authentication.Strength] = []
    /// For a sign-in that ends in a code at a `location`, and not in tokens.
    var codeRequest: AuthorizationRequest?
    var postsCode = false

    init(_ challenge: UAFChallenge, for caller: Caller) {
        self.challenge = challenge
        binding = caller.binding
    }

    init(json: JSON.Object) throws {
        challenge = try UAFChallenge(serialized: json.require("challenge", .bytes))
        binding = try SenderBinding(json: json, keyMember: "jkt")
        expectedUser = try ExpectedUser(json: json)
        authority = try json.optional("authority", .string)
        permissions = try Permissions(json: json)
        nonce = try json.optional("nonce", .string)
        strengths =
            try json.optional("acr", .strings)?.compactMap(Authentication.Strength.init(rawValue:)) ?? []
        codeRequest = try json.optional("code", .object).map(AuthorizationRequest.init(json:))
        postsCode = try json.require("post", .bool)
    }

    var json: JSON {
        JSON.Object([
            "challenge": challenge.serialized.base64URL, "authority": authority, "nonce": nonce, "code": codeRequest,
            "post": postsCode, "acr": strengths.isEmpty ? nil : strengths.map(\.rawValue),
        ]).merging(binding.members(keyMember: "jkt")).merging(expectedUser.members).merging(permissions.members).json
    }

    /// Whether the user is to confirm a transaction, and not only to sign in.
    var hasTransaction: Bool { !challenge.transactionHashes.isEmpty }

    func checkBinding(to caller: Caller) throws {
        guard binding.admits(caller) else {
            throw UAFRefusal(.unauthorized, "the request was given to another DPoP key or app instance")
        }
    }

    func serverData(sealer: Sealer, at now: Int64) throws -> String {
        let sealed = try sealer.seal(self, at: now)
        guard sealed.utf8.count <= UAFHeader.maximumServerDataLength else {
            throw MalformedInput("the context is too long for serverData; shorten its scope, state or nonce")
        }
        return sealed
    }
}
