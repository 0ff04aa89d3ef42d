/// The pages where a signed-in user types a device's code and answers it (RFC 8628 section 3.3).
struct DeviceVerification: Flow {
    static let path = "/device"

    let services: Services

    var routes: [Route] {
        [Route("GET", Self.path, for: .person, show), Route("POST", Self.path, for: .person, answer)]
    }

    private func show(_ request: Request) async throws -> HTTPResponse {
        let typed = try request.query().bounded("user_code", to: 40)
        guard let signedIn = try await BrowserSessions(services).current(request) else { return signInPage(typed) }
        // A link only fills the field in. Otherwise another site could spend the user's guesses.
        return entryPage(signedIn, typed: typed, isWrong: false)
    }

    private func answer(_ request: Request) async throws -> HTTPResponse {
        let form = try request.form()
        let typed = try form.bounded("user_code", to: 40) ?? ""
        guard let signedIn = try await BrowserSessions(services).current(request) else { return signInPage(typed) }
        try BrowserSessions(services).checkForm(form, of: request, from: signedIn)
        let isAllowed = form["decision"].map { $0 == "allow" }
        let found = try await database.write {
            try find(typed, answering: isAllowed, by: signedIn, request: request, in: $0)
        }
        guard let (client, asked) = found else { return entryPage(signedIn, typed: typed, isWrong: true) }
        guard isAllowed == false || asked.isRecentEnough(signedIn.session.authentication, at: request.now) else {
            return signInPage(typed, again: signedIn.user)
        }
        guard let isAllowed else {
            let code = TypedCode.userCode.tidied(typed)
            return ConsentPage(services).page(
                client: client, permissions: asked.permissions, signedIn: signedIn, action: Self.path,
                field: ("user_code", code), deviceCode: code)
        }
        return Pages(services).message(
            isAllowed
                ? Message(
                    .success, "Device connected",
                    Language.current.text(
                        "{0} is signed in. You can close this page and go back to your device.", client.name))
                : Message(
                    .notice, "Nothing was shared",
                    Language.current.text("{0} was not signed in. You can close this page.", client.name)))
    }

    /// A wrong code is counted against the user, durably, before they hear of it.
    private func find(
        _ typed: String, answering isAllowed: Bool?, by signedIn: SignedIn, request: Request,
        in transaction: Transaction
    ) throws -> (Client, DeviceRequest)? {
        let userID = signedIn.user.id
        let limit = AttemptLimit("user code", userID, maximum: 10, window: 900)
        try transaction.requireRoom(under: limit, at: request.now)
        let hash = TypedCode.userCode.hash(typed, tagger: services.tagger)
        guard var code = try transaction.pendingDeviceCode(userCodeHash: hash, at: request.now),
            case let asked = try DeviceRequest(json: code.request), let client = settings.client(id: asked.clientID)
        else {
            try transaction.countAttempt(against: limit, at: request.now)
            try transaction.insert(request.audit(.userCodeRefused, user: userID))
            return nil
        }
        try transaction.takeTurn(under: limit, at: request.now)
        if let isAllowed, !isAllowed || asked.isRecentEnough(signedIn.session.authentication, at: request.now) {
            code.state = isAllowed ? .approved : .denied
            code.authentication = isAllowed ? signedIn.session.authentication : nil
            code.authentication?.strength = .crossDevice
            try transaction.update(code)
            try transaction.insert(
                request.audit(
                    isAllowed ? .authorized : .authorizationDenied, user: userID, client: client.id,
                    ["scope": asked.permissions.scopes, "device_code": true]))
        }
        return (client, asked)
    }

    private func signInPage(_ typed: String?, again user: User? = nil) -> HTTPResponse {
        BrowserSignIn(services).page(next: (["user_code": typed] as Form).appended(to: Self.path), again: user)
    }

    private func entryPage(_ signedIn: SignedIn, typed: String?, isWrong: Bool) -> HTTPResponse {
        Pages(services).page(
            "Connect a device", Templates.device,
            [
                "code": "\(typed ?? "")", "form_token": "\(BrowserSessions(services).formToken(for: signedIn))",
                "wrong": .flag(isWrong),
            ],
            status: isWrong ? 400 : 200)
    }
}
