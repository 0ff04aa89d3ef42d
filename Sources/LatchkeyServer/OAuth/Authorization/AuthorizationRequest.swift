/// What a client asks for, checked. It is the same whether it came by the browser, by PAR or by the challenge endpoint.
struct AuthorizationRequest: Sendable, JSONRepresentable {
    static let prompts = ["none", "login", "consent", "select_account"]

    let clientID: String
    /// Nil only at the challenge endpoint.
    let redirect: Redirect?
    let permissions: Permissions
    let nonce: String?
    let codeChallenge: String?
    /// The DPoP key that must redeem the code.
    let keyThumbprint: String?
    /// The attested app instance that must redeem it.
    let instanceID: String?
    let prompts: [String]
    let maximumAge: Int64?
    /// The `acr_values` that this server knows.
    let strengths: [Authentication.Strength]
    let loginHint: String?
    let uiLocales: String?
    /// The subject of `id_token_hint`.
    let hintedUserID: String?

    /// `caller` is nil for a request that comes by the browser.
    init(form: Form, client: Client, redirect: Redirect?, caller: Caller?, services: Services) throws {
        try Self.checkFlow(form, client: client)
        clientID = client.id
        self.redirect = redirect
        permissions = try Permissions(requestedIn: form, by: client, settings: services.settings)
        nonce = try form.bounded("nonce", to: 512)
        codeChallenge = try PKCE.challenge(in: form, isRequired: !client.isConfidential)
        keyThumbprint = try Self.boundKey(form, proofKey: caller?.keyThumbprint)
        instanceID = caller?.instance?.id
        prompts = try Self.prompts(in: form)
        maximumAge = try form.maximumAge()
        strengths = form.strengths
        loginHint = try form.bounded("login_hint", to: 512)
        uiLocales = try form.bounded("ui_locales", to: 200)
        hintedUserID = try form["id_token_hint"].map { try IDTokenHint($0, for: client.id, services: services).userID }
    }

    init(json: JSON.Object) throws {
        clientID = try json.require("client_id", .string)
        redirect = try json.optional("redirect_uri", .string).map {
            Redirect(uri: $0, state: try json.optional("state", .string))
        }
        permissions = try Permissions(json: json)
        nonce = try json.optional("nonce", .string)
        codeChallenge = try json.optional("code_challenge", .string)
        keyThumbprint = try json.optional("dpop_jkt", .string)
        instanceID = try json.optional("instance", .string)
        prompts = try json.require("prompt", .list(of: .string))
        maximumAge = try json.optional("max_age", .integer)
        strengths = try json.require("acr", .list(of: .string)).compactMap(Authentication.Strength.init(rawValue:))
        loginHint = try json.optional("login_hint", .string)
        uiLocales = try json.optional("ui_locales", .string)
        hintedUserID = try json.optional("sub", .string)
    }

    var json: JSON {
        JSON.Object([
            "client_id": clientID, "redirect_uri": redirect?.uri, "state": redirect?.state, "nonce": nonce,
            "code_challenge": codeChallenge, "dpop_jkt": keyThumbprint, "prompt": prompts, "max_age": maximumAge,
            "acr": strengths.map(\.rawValue), "login_hint": loginHint, "ui_locales": uiLocales, "sub": hintedUserID,
            "instance": instanceID,
        ]).merging(permissions.json).json
    }

    /// The sign-in as this request's tokens will report it, or nil if it is weaker than every `acr` asked for.
    /// It is reported as the strongest of those that it meets, since an API may compare the value exactly.
    func satisfied(by authentication: Authentication) -> Authentication? {
        guard !strengths.isEmpty else { return authentication }
        guard let met = strengths.filter({ $0 <= authentication.strength }).max() else { return nil }
        var reported = authentication
        reported.strength = met
        return reported
    }

    static let unmetStrength = Refusal(
        400, "unmet_authentication_requirements", "the user's sign-in is weaker than acr_values asks for")

    private static func checkFlow(_ form: Form, client: Client) throws {
        guard form["request"] == nil else {
            throw Refusal(400, "request_not_supported", "request objects are not supported; use PAR")
        }
        guard form["request_uri"] == nil else {
            throw Refusal(400, "request_uri_not_supported", "request_uri must come from the PAR endpoint")
        }
        guard try form.require("response_type") == "code" else {
            throw Refusal(400, "unsupported_response_type", "response_type must be code; there is no implicit grant")
        }
        guard form["response_mode"] ?? "query" == "query" else { throw MalformedInput("response_mode must be query") }
        _ = try form.bounded("state", to: Redirect.maximumStateBytes)
        try Caller(client: client).require(.authorizationCode)
    }

    private static func prompts(in form: Form) throws -> [String] {
        let asked = (form["prompt"] ?? "").split(atByte: " ")
        guard !asked.contains("none") || asked.count == 1 else { throw MalformedInput("prompt=none must stand alone") }
        guard asked.allSatisfy(prompts.containsSameBytes) else {
            throw MalformedInput("prompt must be of \(prompts.joined(separator: ", "))")
        }
        return prompts.filter(asked.contains)
    }

    /// RFC 9449 section 10.
    static func boundKey(_ form: Form, proofKey: String?) throws -> String? {
        guard let named = form["dpop_jkt"] else { return proofKey }
        guard (try? [UInt8](base64URL: named))?.count == 32 else {
            throw MalformedInput("dpop_jkt must be a SHA-256 JWK thumbprint")
        }
        guard proofKey ?? named == named else {
            throw Refusal(400, "invalid_dpop_proof", "dpop_jkt names another key than the proof's")
        }
        return named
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

    func bounded(_ name: String, to byteCount: Int) throws -> String? {
        guard self[name]?.utf8.count ?? 0 <= byteCount else {
            throw MalformedInput("\(name) must have at most \(byteCount) bytes")
        }
        return self[name]
    }
}
