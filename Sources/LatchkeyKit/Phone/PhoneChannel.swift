import LatchkeyCoding
import LatchkeyCore

/// How a request of the phone protocol names its operation.
enum PhoneSubject: Sendable {
    case token(String)
    case id(String)
    case bearer(String)
    case account(Account)

    /// What a link or an invitation holds. Only a trusted issuer's JWT has two dots.
    init(secret: String) {
        self = secret.utf8.count { $0 == UInt8(ascii: ".") } == 2 ? .bearer(secret) : .token(secret)
    }

    var mayEnrol: Bool { if case .id = self { false } else { true } }

    var claims: JSON.Object {
        switch self {
        case .token(let token): JSON.Object(["token": token])
        case .id(let id): JSON.Object(["id": id])
        case .bearer, .account: JSON.Object()
        }
    }
}

/// Signs requests with the device key, and sends them to the issuer with the app's attestation.
final class PhoneChannel: Sendable {
    private static let maximumTries = 3

    private let client: OAuthClient
    private let nonce = Locked<String?>(nil)

    init(client: OAuthClient) {
        self.client = client
    }

    /// Asks the issuer where its links point, and never shows it the link.
    func checkIsOurs(_ link: PhoneLink) async throws {
        guard link.isFor(clientID: client.provider.clientID) else {
            throw LatchkeyError(.foreignInvitation, "the link is for another app")
        }
        guard link.origin != client.provider.issuer.origin else { return }
        let service = try await client.provider.transport.send(HTTPRequest(url: client.provider.url(PhoneService.path)))
            .read("the service's description", PhoneService.init(json:))
        nonce.withLock { $0 = service.nonce }
        guard link.origin.isSameBytes(as: service.linkOrigin) else {
            throw LatchkeyError(.foreignInvitation, "the link is for another service, at \(link.origin)")
        }
    }

    func send(_ step: PhoneRequest.Step, about subject: PhoneSubject?, _ parameters: JSON.Object, key: any SigningKey)
        async throws -> HTTPResponse
    {
        if let instance = client.provider.instance, try await instance.boundKey() == nil {
            try await client.attest()
        }
        for _ in 1...Self.maximumTries {
            try Task.checkCancellation()
            let request = try await PhoneRequest.make(
                step, parameters.merging(subject?.claims ?? JSON.Object()), issuer: client.provider.url(""),
                clientID: client.provider.clientID, nonce: nonce.withLock { $0 }, key: key)
            let reply = try await deliver(request, about: subject)
            let members = reply.status == 400 ? reply.members : nil
            // The layers below send a request again for their own nonces, which can look like a replay.
            guard [PhoneRequest.nonceDemand, "replayed"].contains(members?["error"]?.string) else {
                if let refusal = LatchkeyError(phoneReply: reply) { throw refusal }
                return reply
            }
            if let fresh = members?["nonce"]?.string { nonce.withLock { $0 = fresh } }
        }
        throw LatchkeyError(.malformed, "the server takes none of its own nonces")
    }

    private func deliver(_ request: HTTPRequest, about subject: PhoneSubject?) async throws -> HTTPResponse {
        var request = request
        if case .account(let account) = subject { return try await account.sendAsClient(request) }
        if case .bearer(let token) = subject { request.headers["Authorization"] = "Bearer " + token }
        do {
            return try await client.provider.sendAsClient(request, key: nil)
        } catch let error as LatchkeyError where [.signedOut, .unknownDevice].contains(error.code) {
            // The attested key is lost, or the instance unknown. Whether the device goes with it is for the server to say.
            try await client.attest()
            return try await client.provider.sendAsClient(request, key: nil)
        }
    }
}
