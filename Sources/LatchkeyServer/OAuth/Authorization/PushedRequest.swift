import LatchkeyCoding
import LatchkeySupport

/// An authorization request that its client has sent ahead (RFC 9126). The `request_uri` is its seal.
struct PushedRequest: Sealable {
    static let purpose = "pushed request"
    static let lifetime: Int64 = 300
    static let uriPrefix = "urn:ietf:params:oauth:request_uri:"
    static let alreadyUsed = Refusal(400, .invalidRequestURI, "the request_uri has been used already")

    let request: AuthorizationRequest

    var json: JSON { request.json }

    /// The members `request_uri` and `expires_in`.
    func reference(sealer: Sealer, at now: Int64) throws -> JSON.Object {
        JSON.Object(["request_uri": try Self.uriPrefix + sealer.seal(self, at: now), "expires_in": Self.lifetime])
    }

    static func open(uri: String, for client: Client, sealer: Sealer, at now: Int64) throws -> Unsealed<PushedRequest> {
        guard let pushed = sealer.open(Self.self, from: String(uri.dropFirst(uriPrefix.count)), at: now),
            pushed.value.request.clientID == client.id
        else {
            throw Refusal(400, .invalidRequestURI, "the request_uri has expired, or is not this client's")
        }
        return pushed
    }
}

extension PushedRequest {
    init(json: JSON.Object) throws {
        request = try AuthorizationRequest(json: json)
    }
}
