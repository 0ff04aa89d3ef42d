import LatchkeyCoding
import LatchkeyCore

/// How a request of the phone protocol names its operation.
enum PhoneSubject: Sendable {
    case token(String)
    case id(String)
    case bearer(String)
    case account(Account)
    /// A sign-in that was made for one enrolment, and is not stored.
    case session(Session, key: (any SigningKey)?)

    /// What a link or an invitation holds. Only a trusted issuer's JWT has two dots.
    init(secret: String) {
        self = secret.utf8.count { $0 == UInt8(ascii: ".") } == 2 ? .bearer(secret) : .token(secret)
    }

    var mayEnrol: Bool { if case .id = self { false } else { true } }

    var claims: JSON.Object {
        switch self {
        case .token(let token): JSON.Object(["token": token])
        case .id(let id): JSON.Object(["id": id])
        case .bearer, .account, .session: JSON.Object()
        }
    }
}

extension PhoneRequest.Step {
    /// Whether a second one does no harm. The tries at a code or a number are counted.
    func isRepeatable(with parameters: JSON.Object) -> Bool {
        [.open, .pending, .device].contains(self) || (self == .begin && parameters.members.isEmpty)
    }
}

/// Signs requests with the device key, and sends them to the issuer with the app's attestation.
final class PhoneChannel: Sendable {
    private static let maximumTries = 3

    private let client: OAuthClient
    let state: PhoneState
    private let nonce = Locked<String?>(nil)
    /// The one that answered last.
    private let installation = Locked<InstallationID?>(nil)

    init(client: OAuthClient, state: PhoneState) {
        self.client = client
        self.state = state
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

    func send(_ step: PhoneRequest.Step, about subject: PhoneSubject?, _ parameters: JSON.Object) async throws
        -> HTTPResponse
    {
        var key = try await deviceKey()
        if let instance = client.provider.instance, try await instance.boundKey() == nil { try await attest() }
        for _ in 1...Self.maximumTries {
            try Task.checkCancellation()
            let signer = key.publicKey
            let request = try await PhoneRequest.make(
                step, parameters.merging(subject?.claims ?? JSON.Object()), issuer: client.provider.url(""),
                clientID: client.provider.clientID, nonce: nonce.withLock { $0 }, key: key)
            let reply = try await deliver(request, about: subject)
            if reply.installation != installation.withLock({ $0 }) {
                installation.withLock { $0 = reply.installation }
                key = try await deviceKey()
            }
            let members = reply.status == 400 ? reply.members : nil
            if let fresh = members?["nonce"]?.string { nonce.withLock { $0 = fresh } }
            // The layers below send a request again for their own nonces, which can look like a replay.
            if [PhoneRequest.nonceDemand, "replayed"].contains(members?["error"]?.string) { continue }
            guard var refusal = LatchkeyError(phoneReply: reply) else { return reply }
            guard signer == key.publicKey else { continue }
            refusal.deviceKey = signer
            throw refusal
        }
        throw LatchkeyError(.malformed, "the server takes none of its own nonces")
    }

    private func deviceKey() async throws -> any SigningKey {
        guard let key = try await state.deviceKey(for: installation.withLock { $0 }) else {
            throw LatchkeyError(
                .enrolmentRequired, "this device is not enrolled, or has lost its key, as after a restore")
        }
        return key
    }

    private func deliver(_ request: HTTPRequest, about subject: PhoneSubject?) async throws -> HTTPResponse {
        var request = request
        if case .account(let account) = subject { return try await account.sendAsClient(request) }
        if case .session(let session, let key) = subject { return try await deliver(request, in: session, key: key) }
        if case .bearer(let token) = subject { request.headers["Authorization"] = "Bearer " + token }
        do {
            return try await client.provider.sendAsClient(request, key: nil)
        } catch let error as LatchkeyError where [.signedOut, .unknownDevice, .deviceRevoked].contains(error.code) {
            // The instance is lost, unknown or revoked. What becomes of the device is for the server to tell its key.
            try await attest()
            return try await client.provider.sendAsClient(request, key: nil)
        }
    }

    private func deliver(_ request: HTTPRequest, in session: Session, key: (any SigningKey)?) async throws
        -> HTTPResponse
    {
        guard let token = session.accessTokens[Session.wholeGrant] else {
            throw LatchkeyError(.malformed, "the sign-in gave no access token")
        }
        var authorised = request
        authorised.headers["Authorization"] = token.authorization
        let send = { @Sendable [authorised, client] (decoration: RequestDecoration?) in
            try await client.provider.sender.send(
                authorised, key: token.isBound ? key : nil, accessToken: token.value, decoration: decoration)
        }
        guard let attester = client.provider.attester else { return try await send(nil) }
        return try await attester.send(key: key) { try await send($0) }
    }

    private func attest() async throws {
        do {
            try await client.attest()
        } catch let error as LatchkeyError where error.code == .deviceRevoked {
            try await client.attest()
        }
    }
}
