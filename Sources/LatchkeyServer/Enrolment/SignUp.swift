/// Open sign-up. The person gives a name and the server makes the username, so no reply can tell whether one is taken.
/// Nothing is stored until they have registered a credential.
struct SignUp: Flow {
    private struct Ticket: Sealable {
        static let purpose = "sign-up"
        static let lifetime: Int64 = 900

        let name: String

        var json: JSON { JSON.Object(["name": name]).json }

        init(json: JSON.Object) throws {
            name = try Label.checked(json.require("name", .string), as: "the name", limit: 64)
        }
    }

    private static let path = "/signup"

    let services: Services

    var routes: [Route] { [Route("GET", Self.path, for: .person, page), Route("POST", Self.path, begin)] }

    /// Nil when the token is not a live sign-up ticket.
    func authority(for token: String, request: Request) -> EnrolmentAuthority? {
        guard settings.allowsSignUp, let ticket = services.sealer.open(Ticket.self, from: token, at: request.now) else {
            return nil
        }
        let random = services.tagger.tag("sign-up", ticket.id)
        let username = Self.stem(of: ticket.value.name) + "-" + random.suffix(4).hex
        guard
            let user = try? User(
                id: random.prefix(16).hex, username: username, displayName: ticket.value.name, origin: "signup",
                at: request.now)
        else { return nil }
        let limit = request.limitedNetwork.map { AttemptLimit("sign-up", $0, maximum: 20, window: 3600) }
        return EnrolmentAuthority(user: user, isNewUser: true, basis: "signup", fingerprint: "signup " + ticket.id) {
            transaction in
            guard try transaction.spend(ticket.singleUse) else {
                throw EnrolmentAuthority.refusal("used", "the sign-up has been finished already")
            }
            if let limit { try transaction.takeAttempt(under: limit, at: request.now) }
        }
    }

    private func page(_: Request) throws -> HTTPResponse {
        try requireOpen()
        return Pages(services).page("Create an account", Templates.signUp, [:], script: "enrol.js")
    }

    private func begin(_ request: Request) throws -> HTTPResponse {
        try requireOpen()
        let token = try services.sealer.seal(Ticket(json: request.json()), at: request.now)
        return .json(JSON.Object(["token": token, "expires_at": request.now + Ticket.lifetime]), status: 201)
    }

    private func requireOpen() throws {
        guard settings.allowsSignUp else { throw Refusal(403, "signup_disabled", "this service is by invitation") }
    }

    /// ASCII only, so that a stranger's username cannot imitate another's.
    private static func stem(of name: String) -> String {
        let letters = Username.key(name).utf8.filter { $0.isASCIILetter || $0.isASCIIDigit }.prefix(20)
        return letters.isEmpty ? "user" : String(decoding: letters, as: UTF8.self)
    }
}
