import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The phone as the key: it enrols from a link, signs browsers in, and approves what a back end asks.
///
///     let phone = PhoneClient(client, key: .pin(prompts), name: "Ada's iPhone")
///     let offer = try await phone.open(scannedText)
///     if offer.kind == .approval, await confirm(offer.text, offer.fields) { try await offer.approve() }
///
/// It talks only to the client's issuer, whatever a link or a push says. Every call ends when its task is cancelled.
/// What the server refuses is thrown as `LatchkeyError`, and what the user or an authenticator does as `UAFError`.
public struct PhoneClient: Sendable {
    let client: OAuthClient
    var agent: UAFAgent
    let channel: PhoneChannel
    let state: PhoneState
    let name: String?
    let reportedID: String?
    private let linkOrigin: URL?

    /// Touches neither the network nor the store.
    ///
    /// - Parameters:
    ///   - client: A first-party client of a Latchkey server.
    ///   - key: Give one that has every authenticator of the app, since only those are tidied.
    ///   - name: What the user will know this device by. It is sent at enrolment; `rename` changes it later.
    ///   - reportedID: On iOS, `identifierForVendor`. Nil reports a random UUID. It is a label, and may change.
    public init(_ client: LatchkeyClient, key: DeviceKey, name: String? = nil, reportedID: String? = nil) {
        self.init(client.oauth, key: key, name: name, reportedID: reportedID, linkOrigin: client.options.linkOrigin)
    }

    init(_ client: OAuthClient, key: DeviceKey, name: String?, reportedID: String?, linkOrigin: URL?) {
        self.client = client
        self.linkOrigin = linkOrigin
        state = PhoneState(client.storage)
        channel = PhoneChannel(client: client, state: state)
        agent = UAFAgent(key, of: client, pinServer: channel)
        self.name = name
        self.reportedID = reportedID
    }

    /// Finds out what a scanned code, a tapped or pasted link, or a push asks for. It agrees to nothing.
    ///
    /// For a push, pass its member `latchkey`.
    public func open(_ payload: String) async throws -> PhoneOffer {
        guard let link = try? PhoneLink(parsing: payload) else {
            guard let push = try await PhonePush(payload, for: state), let id = push.offerID else {
                throw LatchkeyError(
                    .invalidInvitation, "the text is neither a Latchkey link nor a push for this device")
            }
            return try await open(id: id)
        }
        try await channel.checkIsOurs(link)
        return try await open(PhoneSubject(secret: link.token))
    }

    /// Opens a sign-in or an approval by its ID. That of an approval is the back end's `auth_req_id`.
    public func open(id: String) async throws -> PhoneOffer { try await open(.id(id)) }

    /// Opens an invitation that the app got in another way than as a link: by its own login, a sign-up or a recovery.
    public func open(_ invitation: Invitation) async throws -> PhoneOffer {
        let token = try invitation.token(for: client.provider, linkOrigin: linkOrigin)
        return try await open(PhoneSubject(secret: token))
    }

    /// Offers to enrol a user who is signed in. It needs the scope `account` and a recent sign-in.
    public func openEnrolment(for account: Account) async throws -> PhoneOffer { try await open(.account(account)) }

    /// What waits for an answer. Call it when the app comes to the front, and a lost push loses nothing.
    public func pending() async throws -> PhoneInbox {
        try await clearingIfRevoked { try await inbox(in: send(.pending)) }
    }

    func inbox(in response: HTTPResponse) throws -> PhoneInbox {
        try response.read("the pending operations") { reply in
            let operations = try reply.require("operations", .list(of: .object)).map(PhoneOperation.init(json:))
            return try PhoneInbox(
                // One of a kind that a newer server has must not hide the others.
                offers: operations.compactMap { try? PhoneOffer($0, subject: .id($0.id ?? ""), phone: self) },
                notices: reply.require("notices", .list(of: .object)).map { try .init(PhoneNotice(json: $0)) },
                suspensions: (reply.optional("suspensions", .list(of: .object)) ?? []).map {
                    try .init(PhoneSuspension(json: $0))
                })
        }
    }

    func open(_ subject: PhoneSubject) async throws -> PhoneOffer {
        func ask() async throws -> PhoneOffer {
            if subject.mayEnrol { try await makeDeviceKeyIfMissing() }
            return try await clearingIfRevoked {
                try await send(.open, about: subject).read("the operation") {
                    try PhoneOffer(PhoneOperation(json: $0), subject: subject, phone: self)
                }
            }
        }
        do {
            return try await ask()
        } catch let error as LatchkeyError where error.refusesDeviceKey && subject.mayEnrol {
            if error.needsTakeover {
                try await state.exclusively { try await state.replaceDeviceKey(for: error.installation) }
            }
            // The old identity is gone by now, and an invitation is the way back.
            return try await ask()
        }
    }

    /// Returns the reply, of any status, unless it disowns this device. If the server demands a takeover, that is done.
    func send(_ step: PhoneRequest.Step, about subject: PhoneSubject? = nil, _ parameters: JSON.Object = JSON.Object())
        async throws -> HTTPResponse
    {
        do {
            return try await sendWithoutTakeover(step, about: subject, parameters)
        } catch let error as LatchkeyError where error.needsTakeover {
            guard try await takeOver() else { throw error }
            return try await sendWithoutTakeover(step, about: subject, parameters)
        }
    }

    func sendWithoutTakeover(
        _ step: PhoneRequest.Step, about subject: PhoneSubject? = nil, _ parameters: JSON.Object = JSON.Object()
    ) async throws -> HTTPResponse {
        var reply: HTTPResponse?
        defer { tellObservers(of: step, about: subject, reply: reply) }
        do {
            let response = try await repeatingAfterLostConnection(if: step.isRepeatable(with: parameters)) {
                try await channel.send(step, about: subject, parameters)
            }
            reply = response
            return response
        } catch let error as LatchkeyError where error.isAboutDeviceKey {
            // A device that holds no key has nothing to wait for.
            let hasKeys = try await !state.record().keyIDs.isEmpty
            throw hasKeys ? error.asUnknown("this device's key") : error.recoded(.enrolmentRequired, error.reason)
        }
    }

    /// `reply` is nil for a step that threw.
    private func tellObservers(of step: PhoneRequest.Step, about subject: PhoneSubject?, reply: HTTPResponse?) {
        if [.finish, .deny].contains(step), case .id(let id) = subject, reply?.status == 200 {
            client.offerNews.markAnswered(id)
        }
        // An observer's own requests must not wake it.
        if subject != nil || step == .forget { client.offerNews.changes.fire() }
    }
}

/// What waits on the server for this device.
public struct PhoneInbox: Sendable {
    /// One of the device's accounts has got a credential elsewhere. Show it once, and offer to revoke its device.
    public struct Notice: Sendable, Codable {
        public let credentialID: String
        public let userID: String
        /// Of the new device, or of a passkey that belongs to none.
        public let name: String
        public let deviceID: String?
        public let createdAt: Date

        init(_ notice: PhoneNotice) {
            (credentialID, userID, name, deviceID) = (notice.credentialID, notice.userID, notice.name, notice.deviceID)
            createdAt = Date(unixSeconds: notice.createdAt)
        }
    }

    /// A credential of one of the device's accounts has lately been suspended. Show it once.
    public struct SuspendedCredential: Sendable, Codable {
        public let credentialID: String
        public let userID: String
        public let name: String
        public let deviceID: String?
        public let suspension: Account.Suspension

        init(_ notice: PhoneSuspension) {
            credentialID = notice.credential.credentialID
            userID = notice.credential.userID
            name = notice.credential.name
            deviceID = notice.credential.deviceID
            suspension = Account.Suspension(
                cause: .init(rawValue: notice.cause), since: Date(unixSeconds: notice.suspendedAt))
        }
    }

    /// Oldest first.
    public let offers: [PhoneOffer]
    public let notices: [Notice]
    public let suspensions: [SuspendedCredential]
}
