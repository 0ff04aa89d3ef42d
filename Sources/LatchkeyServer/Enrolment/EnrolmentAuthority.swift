/// Leave to add a credential to one account. Every way of getting it ends in one of these.
struct EnrolmentAuthority: Sendable {
    private static let maximumCredentials = 100

    /// Not stored yet if `isNewUser`.
    let user: User
    var isNewUser = false
    /// `invitation`, `recovery`, `account`, `trusted_issuer`, `signup` or `signin`, for the audit trail.
    let basis: String
    /// Tells this authority from every other. A ceremony's state carries it, and must finish under the same one.
    let fingerprint: String
    /// The client whose access token this is.
    var client: Client?
    /// Uses the authority up, or checks that it still holds.
    let spend: @Sendable (Transaction) throws -> Void
    /// What follows, in the same transaction, once the credential is stored. Each may still refuse it.
    var sequels: [@Sendable (Credential, Transaction) throws -> Void] = []

    /// Works out the request's authority from its `Authorization` header or its cookie. It spends nothing.
    static func of(_ request: Request, services: Services) async throws -> EnrolmentAuthority {
        EnrolmentRules(services).imposed(on: try await presented(in: request, services: services), request: request)
    }

    private static func presented(in request: Request, services: Services) async throws -> EnrolmentAuthority {
        if let presented = try PresentedToken(headers: request.headers), !presented.usesDPoP {
            if !presented.value.utf8.contains(UInt8(ascii: ".")) {
                if let signUp = SignUp(services).authority(for: presented.value, request: request) { return signUp }
                return try await Invitations(services).authority(for: presented.value, request: request)
            }
            if let vouched = try await TrustedLogin(services).authority(for: presented.value, at: request.now) {
                return vouched
            }
        }
        let holder = try await AccountHolder(request, services: services)
        try holder.requireRecentSignIn(at: request.now)
        return EnrolmentAuthority(
            user: holder.user, basis: "signin", fingerprint: "signin " + holder.user.id, client: holder.bearer?.client
        ) {
            try holder.requireStillSignedIn(in: $0, at: request.now)
        }
    }

    /// `reason` lets a page or an app tell the person what happened.
    static func refusal(_ reason: String, _ description: String) -> Refusal {
        let challenge = AccessTokenError(.invalidToken, description).challenge
        return Refusal(401, "invalid_token", description, headers: ["WWW-Authenticate": challenge]).adding([
            "reason": reason
        ])
    }

    /// Spends the authority and stores the credential, or does neither.
    func add(_ credential: Credential, request: Request, in transaction: Transaction) throws {
        try spend(transaction)
        if isNewUser { try transaction.create(user, request: request) }
        guard try transaction.user(id: user.id)?.isDisabled == false else {
            throw Self.refusal("disabled", "the account is disabled")
        }
        guard try transaction.credentials(userID: user.id).count < Self.maximumCredentials else {
            throw Refusal(
                409, "too_many_credentials", "the account has \(Self.maximumCredentials) credentials; remove one first")
        }
        if let deviceID = credential.deviceID,
            try !transaction.tie(deviceID: deviceID, toUser: user.id, at: request.now)
        {
            throw Self.refusal("device_revoked", "the device has been revoked")
        }
        guard try transaction.insert(credential) else {
            throw Credential.taken
        }
        try transaction.insert(
            request.audit(
                .credentialAdded, user: user.id, client: client?.id,
                [
                    "credential_id": credential.id, "kind": credential.kind.rawValue, "by": basis,
                    "device_id": credential.deviceID,
                ]))
        for sequel in sequels { try sequel(credential, transaction) }
    }
}
