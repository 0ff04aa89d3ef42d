/// Where the answer to an authorization request goes. Only a registered URI becomes one of these.
struct Redirect: Sendable {
    static let maximumStateBytes = 2048

    let uri: String
    let state: String?

    /// Throws a refusal that must be shown to the person, and never sent to the URI.
    static func registered(in form: Form, for client: Client, request: Request, services: Services) async throws
        -> Redirect
    {
        let uri = try form.require("redirect_uri")
        guard client.redirectURIs.contains(where: { $0.matches(uri) }) else {
            await services.recordFailure(
                request.audit(
                    .redirectRefused, client: client.id,
                    ["sent": uri.excerpt, "registered": client.redirectURIs.map(\.uri.text)]))
            throw Refusal.invalidRequest(
                "redirect_uri is not registered for this client; the server's log shows it beside those that are")
        }
        return Redirect(uri: uri, state: try? form.bounded("state", to: maximumStateBytes))
    }

    func response(code: String, issuer: String) -> HTTPResponse {
        response(["code": code], issuer: issuer)
    }

    func response(_ refusal: Refusal, issuer: String) -> HTTPResponse {
        response(["error": refusal.code, "error_description": refusal.description.asOAuthText], issuer: issuer)
    }

    private func response(_ fields: Form, issuer: String) -> HTTPResponse {
        var fields = fields
        fields.append("state", state)
        fields.append("iss", issuer)
        return .redirect(to: fields.appended(to: uri))
    }
}
