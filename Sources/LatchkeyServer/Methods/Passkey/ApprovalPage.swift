import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyIdentity
import LatchkeyStore
import LatchkeyVerify

/// The page on which a user approves with a passkey, and the calls that its script makes. It neither reads nor sets a cookie.
struct ApprovalPage: Sendable {
    /// Longer than any approval waits.
    private static let replayWindow: Int64 = 7200

    let clients: ClientRegistry
    let policy: PhonePolicy
    let signIn: PasskeySignIn
    let macs: ApprovalMACs
    let pages: Pages
    let cookie: SessionCookie
    let database: any Database

    /// The link's token is in its fragment, so the page is the same for every approval.
    func show(_: Request) -> HTTPResponse {
        pages.page("Approve a request", Templates.approve, [:], script: "approve.js")
    }

    /// The challenge comes in one reply with what it commits to. The back end has the link too, so no name is given.
    func open(_ request: Request) async throws -> HTTPResponse {
        let token = try token(in: request)
        let (approval, passkeys) = try await database.read { transaction in
            let approval = try BrowserApproval(token: token, at: request.now, in: transaction)
            return (
                approval,
                try BrowserApproval.passkeys(of: approval.user, policy: policy, at: request.now, in: transaction)
            )
        }
        var options = try signIn.baseOptions(challenge(for: approval))
        options.allowCredentials = passkeys.compactMap(\.descriptor)
        return .json(
            JSON.Object([
                "asker": clients.name(of: approval.request.clientID), "text": approval.request.text,
                "fields": approval.request.fields, "publicKey": options,
            ]))
    }

    func approve(_ request: Request) async throws -> HTTPResponse {
        let token = try token(in: request)
        let response = try AuthenticationResponse(json: request.json().require("credential", .object).json)
        let find: Work<BrowserApproval> = { try BrowserApproval(token: token, at: request.now, in: $0) }
        let approval = try await database.read(find)
        var context = request.context
        context.operation = (.approval, approval.operation.id)
        let once = Self.answer(to: approval, at: request.now)
        let verified = try await signIn.verify(
            response, for: challenge(for: approval), unspent: once, client: nil, context: context)
        try await database.commit(answering: once, context: request.context) { commit in
            let open = try find(commit.transaction)
            let signed = try SignedAnswer(.browser(evidence(response, in: commit.transaction)), macs: macs)
            try open.approve(by: verified, signed: signed, policy: policy, in: commit)
        }
        return .noContent
    }

    /// The link is enough, so that somebody who is being tricked need not touch their passkey to say no.
    func deny(_ request: Request) async throws -> HTTPResponse {
        let token = try token(in: request)
        let reason = try request.json().denialReason()
        let find: Work<BrowserApproval> = { try BrowserApproval(token: token, at: request.now, in: $0) }
        let once = try await Self.answer(to: database.read(find), at: request.now)
        try await database.commit(answering: once, context: request.context) {
            try find($0.transaction).deny(reason: reason, in: $0)
        }
        return .noContent
    }

    private func token(in request: Request) throws -> String {
        try cookie.checkOrigin(of: request)
        return try request.json().require("token", .string)
    }

    private func challenge(for approval: BrowserApproval) throws -> PasskeyChallenge {
        let statement = try ApprovalStatement(showing: approval.request.text, fields: approval.request.fields)
        return PasskeyChallenge(
            challenge: ApprovalReceipt.challenge(requestID: approval.operation.id, statement: statement),
            userID: approval.user.id, username: nil, isForApproval: true)
    }

    private static func answer(to approval: BrowserApproval, at now: Int64) -> Proof {
        Proof(
            singleUse: SingleUse("approval page", approval.operation.id, usedAt: now, window: replayWindow),
            ifReplayed: OperationError.alreadyUsed)
    }

    private func evidence(_ response: AuthenticationResponse, in transaction: Transaction) throws -> BrowserEvidence {
        guard let owned = try transaction.credentialWithOwner(id: response.credentialID.base64URL) else {
            throw ApprovalError.passkeyNotEligible
        }
        let key = try CredentialKey(cose: CBOR(decoding: owned.credential.publicKey))
        return BrowserEvidence(
            issuer: signIn.site.issuer, relyingPartyID: signIn.site.relyingPartyID, clientData: response.clientDataJSON,
            authenticatorData: response.authenticatorData, signature: response.signature, publicKey: key.key.spki,
            algorithm: key.algorithm.rawValue)
    }
}
