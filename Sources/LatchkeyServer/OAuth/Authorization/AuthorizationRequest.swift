import LatchkeyCoding
import LatchkeyStore

/// What a client asks for, checked. It is the same whether it came by the browser, by PAR or by the challenge endpoint.
struct AuthorizationRequest: Sendable {
    /// The values of `prompt`.
    enum Prompt: String, CaseIterable {
        case silent = "none"
        case login, consent
        case selectAccount = "select_account"
    }

    static let unmetStrength = Refusal(
        400, .unmetAuthenticationRequirements, "the user's sign-in is weaker than acr_values asks for")

    /// Nil only at the challenge endpoint.
    let redirect: Redirect?
    let permissions: Permissions
    let nonce: String?
    let codeChallenge: String?
    /// Who must redeem the code.
    let binding: SenderBinding
    let prompts: [Prompt]
    let maximumAge: Int64?
    /// The `acr_values` that this server knows.
    let strengths: [Authentication.Strength]
    let loginHint: String?
    let uiLocales: String?
    /// The subject of `id_token_hint`.
    let hintedUserID: String?

    var clientID: String { binding.clientID }
    var hintedUsername: UsernameKey? { loginHint.map { UsernameKey($0) } }

    /// The sign-in as this request's tokens will report it, or nil if it is weaker than every `acr` asked for.
    /// It is reported as the strongest of those that it meets, since an API may compare the value exactly.
    func satisfied(by authentication: Authentication) -> Authentication? {
        guard !strengths.isEmpty else { return authentication }
        guard let met = strengths.filter({ $0 <= authentication.strength }).max() else { return nil }
        var reported = authentication
        reported.strength = met
        return reported
    }
}

extension AuthorizationRequest: JSONRepresentable {
    init(json: JSON.Object) throws {
        redirect = try json.optional("redirect_uri", .string).map {
            Redirect(uri: $0, state: try json.optional("state", .string))
        }
        permissions = try Permissions(json: json)
        nonce = try json.optional("nonce", .string)
        codeChallenge = try json.optional("code_challenge", .string)
        binding = try SenderBinding(json: json)
        prompts = try json.require("prompt", .list(of: .string)).compactMap(Prompt.init(rawValue:))
        maximumAge = try json.optional("max_age", .integer)
        strengths = try json.require("acr", .list(of: .string)).compactMap(Authentication.Strength.init(rawValue:))
        loginHint = try json.optional("login_hint", .string)
        uiLocales = try json.optional("ui_locales", .string)
        hintedUserID = try json.optional("sub", .string)
    }

    var json: JSON {
        JSON.Object([
            "redirect_uri": redirect?.uri, "state": redirect?.state, "nonce": nonce, "code_challenge": codeChallenge,
            "prompt": prompts.map(\.rawValue), "max_age": maximumAge, "acr": strengths.map(\.rawValue),
            "login_hint": loginHint, "ui_locales": uiLocales, "sub": hintedUserID,
        ]).merging(binding.members()).merging(permissions.members).json
    }
}
