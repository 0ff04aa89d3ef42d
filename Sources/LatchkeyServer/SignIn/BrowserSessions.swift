/// The user whom a browser's cookie stands for.
struct SignedIn: Sendable {
    let session: BrowserSession
    let user: User
}

/// The sign-in cookie, and the guards against other sites using it.
struct BrowserSessions: Flow {
    let services: Services

    /// Browsers let only this very host set a cookie with that prefix.
    private var cookieName: String { settings.site.usesHTTPS ? "__Host-latchkey" : "latchkey" }

    func sessionID(in request: Request) -> String? {
        request.cookie(cookieName)?.bytes.sha256.base64URL
    }

    func current(_ request: Request) async throws -> SignedIn? {
        guard let id = sessionID(in: request) else { return nil }
        return try await database.read { try $0.signedIn(sessionID: id, at: request.now) }
    }

    /// Replaces the browser's sign-in, and returns the header that tells it so.
    func start(_ authentication: Authentication, request: Request, in transaction: Transaction) throws -> HTTPHeaders {
        let value = Random.token()
        let (id, lifetime) = (value.bytes.sha256.base64URL, settings.lifetimes.browserSession)
        try transaction.insert(
            BrowserSession(id: id, authentication: authentication, expiresAt: request.now + lifetime))
        if let old = sessionID(in: request) { try transaction.replaceSession(id: old, by: id) }
        return cookie(value, lifetime: lifetime)
    }

    func end(_ signedIn: SignedIn, request: Request) async throws -> HTTPHeaders {
        try await database.write { transaction in
            try transaction.deleteSession(id: signedIn.session.id)
            try transaction.insert(request.audit(.signedOut, user: signedIn.user.id))
        }
        return cookie("", lifetime: 0)
    }

    func formToken(for signedIn: SignedIn) -> String {
        services.tagger.tag("form token", signedIn.session.id).base64URL
    }

    /// A form must come from a page that was made for this sign-in.
    func checkForm(_ form: Form, of request: Request, from signedIn: SignedIn) throws {
        if request.headers["Origin"] != nil { try checkOrigin(of: request) }
        guard (form["form_token"] ?? "").bytes.isSameSecret(as: formToken(for: signedIn).bytes) else {
            throw Refusal(403, "stale_form", "the form is not from this sign-in")
        }
    }

    /// A script's request must come from one of our pages. Browsers name the origin on every request that can change something.
    func checkOrigin(of request: Request) throws {
        guard request.headers["Origin"]?.isSameBytes(as: services.issuer) == true else {
            throw Refusal(403, "invalid_origin", "the Origin header must be \(services.issuer)")
        }
    }

    private func cookie(_ value: String, lifetime: Int64) -> HTTPHeaders {
        [
            "Set-Cookie": "\(cookieName)=\(value); Path=/; Max-Age=\(lifetime); HttpOnly; SameSite=Lax"
                + (settings.site.usesHTTPS ? "; Secure" : "")
        ]
    }
}

extension Transaction {
    func signedIn(sessionID: String, at now: Int64) throws -> SignedIn? {
        guard let session = try session(id: sessionID, at: now),
            let user = try user(stillProvenBy: session.authentication)
        else { return nil }
        return SignedIn(session: session, user: user)
    }
}
