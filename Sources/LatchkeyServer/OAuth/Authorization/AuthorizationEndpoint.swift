/// The browser's way in: takes a request, and carries it from page to page in a seal.
struct AuthorizationEndpoint: Flow {
    static let resumePath = "/authorize/resume"

    let services: Services

    var routes: [Route] {
        [
            Route("GET", Endpoint.authorization, for: .person, begin),
            Route("POST", Endpoint.authorization, for: .person, begin),
            Route("GET", Self.resumePath, for: .person, resume),
            Route("POST", Self.resumePath, for: .person, resume),
        ]
    }

    private func begin(_ request: Request) async throws -> HTTPResponse {
        let form = try request.parameters()
        if settings.refusesWebViews, WebViews.isRecognised(request.headers) {
            throw Refusal(403, "disallowed_user_agent", "sign-in must happen in a browser, not in an app's web view")
        }
        guard let client = settings.client(id: try form.require("client_id")) else {
            throw Refusal(400, "invalid_client", "there is no client with this client_id")
        }
        let asked: AuthorizationRequest
        var pushedID: String?
        if let uri = form["request_uri"], uri.hasPrefix(PushedRequest.uriPrefix) {
            let pushed = try PushedRequest.open(uri: uri, for: client, sealer: services.sealer, at: request.now)
            (asked, pushedID) = (pushed.value.request, pushed.id)
        } else {
            let redirect = try await Redirect.registered(in: form, for: client, request: request, services: services)
            do {
                asked = try AuthorizationRequest(
                    form: form, client: client, redirect: redirect, caller: nil, services: services)
            } catch {
                guard let refusal = Refusal(describing: error) else { throw error }
                return redirect.response(refusal, issuer: services.issuer)
            }
        }
        let signedIn = try await BrowserSessions(services).current(request)
        let pending = PendingAuthorization(
            request: asked, startedAt: request.now, earlierSessionID: signedIn?.session.id, pushedID: pushedID)
        let step = try AuthorizationStep(
            pending, sealed: services.sealer.seal(pending, at: request.now), request: request, services: services)
        // Another site's POST comes without our cookie. The GET that follows has it.
        return request.method == "POST"
            ? .redirect(to: step.resumeURL) : try await step.advance(signedIn, decision: nil)
    }

    /// A GET comes from the sign-in page, and a POST from the consent page.
    private func resume(_ request: Request) async throws -> HTTPResponse {
        let form = try request.parameters()
        let sealed = try form.require("request")
        guard let pending = services.sealer.open(PendingAuthorization.self, from: sealed, at: request.now) else {
            throw Refusal(400, "expired_request", "the authorization request has expired")
        }
        let signedIn = try await BrowserSessions(services).current(request)
        let step = try AuthorizationStep(pending.value, sealed: sealed, request: request, services: services)
        guard request.method == "POST", let signedIn else { return try await step.advance(signedIn, decision: nil) }
        try BrowserSessions(services).checkForm(form, of: request, from: signedIn)
        return try await step.advance(signedIn, decision: form["decision"] == "allow" ? .allow : .deny)
    }
}
