/// Decides what a pending authorization needs next: a sign-in, consent, or nothing more.
struct AuthorizationStep: Sendable {
    enum Decision {
        case allow, deny
    }

    private let services: Services
    private let request: Request
    private let pending: PendingAuthorization
    private let sealed: String
    private let client: Client
    private let redirect: Redirect
    private let redirectProvesIdentity: Bool

    init(_ pending: PendingAuthorization, sealed: String, request: Request, services: Services) throws {
        LanguageChoice.current?.follow(uiLocales: pending.request.uiLocales)
        // The settings may have changed since the request was sealed.
        guard let client = services.settings.client(id: pending.request.clientID),
            let redirect = pending.request.redirect,
            let registered = client.redirectURIs.first(where: { $0.matches(redirect.uri) })
        else { throw Refusal(400, "expired_request", "the client or its redirect_uri is no longer registered") }
        self.services = services
        self.request = request
        self.pending = pending
        self.sealed = sealed
        self.client = client
        self.redirect = redirect
        redirectProvesIdentity = registered.provesIdentity
    }

    var resumeURL: String { services.issuer + AuthorizationEndpoint.resumePath + "?request=" + sealed }

    private var asked: AuthorizationRequest { pending.request }

    func advance(_ signedIn: SignedIn?, decision: Decision?) async throws -> HTTPResponse {
        if let use = pending.pushedUse, try await services.database.read({ try $0.isSpent(use) }) {
            throw PushedRequest.alreadyUsed
        }
        guard let signedIn else { return askToSignIn(again: nil) }
        if decision == .deny {
            try await conclude(request.audit(.authorizationDenied, user: signedIn.user.id, client: client.id))
            return refuse(Refusal(400, "access_denied", "the user said no"))
        }
        let isNew = pending.isAnswered(by: signedIn.session)
        guard asked.hintedUserID ?? signedIn.user.id == signedIn.user.id else {
            return isNew
                ? refuse(Refusal(400, "login_required", "another user signed in than id_token_hint names"))
                : askToSignIn(again: nil)
        }
        guard isNew || pending.accepts(earlier: signedIn.session, at: request.now) else {
            return askToSignIn(again: asked.prompts.contains("select_account") ? nil : signedIn.user)
        }
        guard let authentication = asked.satisfied(by: signedIn.session.authentication) else {
            return isNew ? refuse(AuthorizationRequest.unmetStrength) : askToSignIn(again: signedIn.user)
        }
        if decision == nil, try await needsConsent(from: signedIn.user) {
            guard !asked.prompts.contains("none") else {
                return refuse(Refusal(400, "consent_required", "the user must confirm this request"))
            }
            return ConsentPage(services).page(
                client: client, permissions: asked.permissions, signedIn: signedIn,
                action: AuthorizationEndpoint.resumePath,
                field: ("request", sealed), switchURL: switchAccountURL)
        }
        return try await grant(authentication, in: signedIn.session, remembering: decision == .allow)
    }

    /// RFC 8252 section 8.6: any app can send a native client's ID, so only a proven client is ever approved silently.
    private func needsConsent(from user: User) async throws -> Bool {
        guard isClientProven, !asked.prompts.contains("consent") else { return true }
        guard !client.isFirstParty else { return false }
        guard let allowed = try await services.database.read({ try $0.consent(userID: user.id, clientID: client.id) })
        else { return true }
        return !permissionList.allSatisfy(allowed.contains)
    }

    private var isClientProven: Bool { client.isConfidential || redirectProvesIdentity }
    private var permissionList: [String] { asked.permissions.scopes + asked.permissions.resources }

    private var switchAccountURL: String {
        (["next": AuthorizationEndpoint.resumePath + "?request=" + sealed] as Form).appended(to: BrowserSignIn.path)
    }

    private func grant(_ authentication: Authentication, in session: BrowserSession, remembering: Bool) async throws
        -> HTTPResponse
    {
        let record = request.audit(
            .authorized, user: authentication.userID, client: client.id,
            ["scope": asked.permissions.scopes, "asked": remembering])
        try await conclude(record) { transaction in
            guard try transaction.user(stillProvenBy: authentication) != nil else {
                throw Refusal(400, "expired_request", "the sign-in has ended")
            }
            if remembering, isClientProven {
                try transaction.addConsent(
                    userID: authentication.userID, clientID: client.id, permissions: permissionList)
            }
        }
        let code = AuthorizationCode(
            for: asked, redirectURI: redirect.uri, authentication: authentication, sessionID: session.id)
        return redirect.response(code: try services.sealer.seal(code, at: request.now), issuer: services.issuer)
    }

    private func conclude(_ record: AuditRecord, _ more: @escaping @Sendable (Transaction) throws -> Void = { _ in })
        async throws
    {
        try await services.database.write { transaction in
            if let use = pending.pushedUse, try !transaction.spend(use) { throw PushedRequest.alreadyUsed }
            try more(transaction)
            try transaction.insert(record)
        }
    }

    private func askToSignIn(again user: User?) -> HTTPResponse {
        guard !asked.prompts.contains("none") else {
            return refuse(Refusal(400, "login_required", "the user must sign in"))
        }
        return BrowserSignIn(services).page(
            next: resumeURL, clientName: client.name, hint: asked.loginHint, again: user)
    }

    private func refuse(_ refusal: Refusal) -> HTTPResponse {
        redirect.response(refusal, issuer: services.issuer)
    }
}
