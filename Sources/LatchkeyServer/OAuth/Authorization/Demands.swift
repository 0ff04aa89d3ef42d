import LatchkeyCoding
import LatchkeyStore

/// What a client demands of a sign-in, and of who may collect its result.
///
/// Every path reads them here. What a path cannot meet is refused at once, and the rest is the path's to enforce.
struct Demands: Sendable {
    /// The values of `prompt`.
    enum Prompt: String, CaseIterable {
        case silent = "none"
        case login, consent
        case selectAccount = "select_account"
    }

    /// A way to ask for a sign-in.
    enum Path {
        /// The authorization, PAR and challenge endpoints, which can all go on in the browser.
        case browser
        case uaf, device, backchannel

        fileprivate var prompts: [Prompt] {
            switch self {
            case .browser: Prompt.allCases
            case .uaf: [.login, .selectAccount]
            case .device: [.login, .consent, .selectAccount]
            case .backchannel: [.login, .consent]
            }
        }

        fileprivate var strongest: Authentication.Strength {
            switch self {
            case .browser, .uaf: .hardwareProtected
            case .device, .backchannel: .crossDevice
            }
        }
    }

    static let unmetStrength = Refusal(
        400, .unmetAuthenticationRequirements, "the user's sign-in is weaker than acr_values asks for")

    /// Who must collect the result.
    let binding: SenderBinding
    let nonce: String?
    let prompts: [Prompt]
    let maximumAge: Int64?
    /// The `acr_values` that this server knows.
    let strengths: [Authentication.Strength]
    let loginHint: String?
    /// The subject of `id_token_hint`.
    let hintedUserID: String?
    /// The `sub` in `claims`. Anyone can send one, so it is only ever compared with who has signed in.
    let claimedUserID: String?

    /// `sender` is what the request itself has proved.
    init(in form: Form, from sender: SenderBinding, on path: Path, hints: IDTokenHints) throws {
        try form.refuseUnsupportedDemands(on: path)
        binding = try SenderBinding(
            clientID: sender.clientID, keyThumbprint: form.boundKey(proofKey: sender.keyThumbprint),
            instanceID: sender.instanceID)
        nonce = try form.bounded("nonce", to: 512)
        prompts = try form.prompts(among: path.prompts)
        maximumAge = try form.maximumAge()
        let claims = try ClaimsParameter(in: form)
        strengths = try claims.strengths(given: form.strengths)
        claimedUserID = try claims.subject()
        if claimedUserID != nil, path != .browser {
            throw MalformedInput("claims cannot name a sub here; compare the sub of the tokens")
        }
        if let weakest = strengths.min(), weakest > path.strongest { throw Self.unmetStrength }
        loginHint = try form.bounded("login_hint", to: 512)
        hintedUserID = try form["id_token_hint"].map { try hints.read($0, for: sender.clientID).userID }
    }

    var hintedUsername: UsernameKey? { loginHint.map { UsernameKey($0) } }

    func admits(userID: String) -> Bool {
        [hintedUserID, claimedUserID].compactMap { $0 }.allSatisfy { $0.isSameBytes(as: userID) }
    }

    /// Whether an earlier sign-in will not do, however recent.
    var needsNewSignIn: Bool { prompts.contains(.login) || prompts.contains(.selectAccount) }
}

extension Demands {
    init(json: JSON.Object) throws {
        binding = try SenderBinding(json: json)
        nonce = try json.optional("nonce", .string)
        prompts = try json.require("prompt", .strings).compactMap(Prompt.init(rawValue:))
        maximumAge = try json.optional("max_age", .integer)
        strengths = try json.require("acr", .strings).compactMap(Authentication.Strength.init(rawValue:))
        loginHint = try json.optional("login_hint", .string)
        hintedUserID = try json.optional("sub", .string)
        claimedUserID = try json.optional("claimed_sub", .string)
    }

    var members: JSON.Object {
        JSON.Object([
            "nonce": nonce, "prompt": prompts.map(\.rawValue), "max_age": maximumAge, "acr": strengths.map(\.rawValue),
            "login_hint": loginHint, "sub": hintedUserID, "claimed_sub": claimedUserID,
        ]).merging(binding.members())
    }
}

extension Authentication {
    /// The sign-in as tokens will report it, or nil if it is weaker than every `acr` asked for.
    /// It is reported as the strongest of those that it meets, since an API may compare the value exactly.
    func meeting(_ strengths: [Strength]) -> Authentication? {
        guard !strengths.isEmpty else { return self }
        guard let met = strengths.filter({ $0 <= strength }).max() else { return nil }
        var reported = self
        reported.strength = met
        return reported
    }
}
