import LatchkeyCoding
import LatchkeyIdentity
import LatchkeyStore

/// Reads and checks the parameters by which a client asks for a user's authorization, on whichever route.
struct AuthorizationReader: Sendable {
    let issuer: String
    let clients: ClientRegistry
    let hints: IDTokenHints
    let failures: FailureLog

    /// Throws a refusal that must be shown to the person, and never sent to the URI.
    func redirect(in form: Form, for client: Client, context: ActionContext) async throws -> Redirect {
        let uri = try form.require("redirect_uri")
        guard client.redirectURIs.contains(where: { $0.matches(uri) }) else {
            await failures.record(
                .redirectRefused, client: client.id,
                ["sent": uri.excerpt, "registered": client.redirectURIs.map(\.uri.text)], context: context)
            throw Refusal.invalidRequest(
                "redirect_uri is not registered for this client; the server's log shows it beside those that are")
        }
        return Redirect(uri: uri, state: try? form.bounded("state", to: Redirect.maximumStateBytes))
    }

    /// `caller` is nil for a request that comes by the browser.
    func request(in form: Form, from client: Client, redirect: Redirect?, caller: Caller?) throws
        -> AuthorizationRequest
    {
        try checkFlow(form, client: client)
        return try AuthorizationRequest(
            redirect: redirect,
            permissions: permissions(in: form, for: client),
            nonce: form.bounded("nonce", to: 512),
            codeChallenge: PKCE.challenge(in: form, isRequired: !client.isConfidential),
            binding: SenderBinding(
                clientID: client.id, keyThumbprint: form.boundKey(proofKey: caller?.keyThumbprint),
                instanceID: caller?.instance?.id),
            prompts: prompts(in: form),
            maximumAge: form.maximumAge(),
            strengths: form.strengths,
            loginHint: form.bounded("login_hint", to: 512),
            uiLocales: form.bounded("ui_locales", to: 200),
            hintedUserID: hintedUserID(in: form, for: client))
    }

    func permissions(in form: Form, for client: Client) throws -> Permissions {
        try Permissions(requestedIn: form, by: client, among: clients, issuer: issuer)
    }

    func hintedUserID(in form: Form, for client: Client) throws -> String? {
        try form["id_token_hint"].map { try hints.read($0, for: client.id).userID }
    }

    private func checkFlow(_ form: Form, client: Client) throws {
        guard form["request"] == nil else {
            throw Refusal(400, .requestNotSupported, "request objects are not supported; use PAR")
        }
        guard form["request_uri"] == nil else {
            throw Refusal(400, .requestURINotSupported, "request_uri must come from the PAR endpoint")
        }
        guard try form.require("response_type") == "code" else {
            throw Refusal(400, .unsupportedResponseType, "response_type must be code; there is no implicit grant")
        }
        if let mode = form["response_mode"], mode != "query" { throw MalformedInput("response_mode must be query") }
        _ = try form.bounded("state", to: Redirect.maximumStateBytes)
        try client.require(.authorizationCode)
    }

    private func prompts(in form: Form) throws -> [AuthorizationRequest.Prompt] {
        let asked = (form["prompt"] ?? "").split(atByte: " ")
        let known = AuthorizationRequest.Prompt.allCases
        guard !asked.contains("none") || asked.count == 1 else { throw MalformedInput("prompt=none must stand alone") }
        guard asked.allSatisfy(known.map(\.rawValue).containsSameBytes) else {
            throw MalformedInput("prompt must be of \(known.map(\.rawValue).joined(separator: ", "))")
        }
        return known.filter { asked.contains($0.rawValue) }
    }
}

extension Form {
    /// The `acr_values` that this server knows.
    var strengths: [Authentication.Strength] {
        let values = (self["acr_values"] ?? "").split(atByte: " ")
        return Authentication.Strength.allCases.filter { values.containsSameBytes(as: $0.rawValue) }
    }

    func maximumAge() throws -> Int64? {
        try self["max_age"].map { text in
            guard let seconds = Int64(text), seconds >= 0 else {
                throw MalformedInput("max_age must be a number of seconds")
            }
            return seconds
        }
    }

    /// The DPoP key that `dpop_jkt` names, or else that of the request's proof (RFC 9449 section 10).
    func boundKey(proofKey: String?) throws -> String? {
        guard let named = self["dpop_jkt"] else { return proofKey }
        guard (try? [UInt8](base64URL: named))?.count == 32 else {
            throw MalformedInput("dpop_jkt must be a SHA-256 JWK thumbprint")
        }
        if let proofKey, proofKey != named {
            throw Refusal(400, .invalidDPoPProof, "dpop_jkt names another key than the proof's")
        }
        return named
    }
}
