import LatchkeyKit

protocol StateScreens {
    func showHome(for account: Account) async
    func showSignIn() async
    func showNotice(of state: SignInState) async
}

/// The code of docs/reference/swift-sdk.md and docs/guides/from-passwords.md.
struct SDKSnippets {
    let client: LatchkeyClient
    let passkeys: any PasskeyProvider

    func signIn(issuerURL: URL, callbackURL: URL, stateFolder: String, browser: any Browser, ordersURL: URL)
        async throws -> HTTPResponse?
    {
        let client = try LatchkeyClient(
            issuer: issuerURL, clientID: "com.example.app", redirect: callbackURL,
            store: FileStateStore(folder: stateFolder))

        var account = try await client.currentAccount()
        if account == nil {
            account = try await client.signIn(scopes: [.openID, .offlineAccess, "orders"], using: .browser(browser))
        }
        let orders = try await account?.send(.get(ordersURL))
        return orders
    }

    func send(_ payment: HTTPRequest, as account: Account) async throws -> HTTPResponse {
        do {
            return try await account.send(payment)
        } catch let error as LatchkeyError {
            guard let demand = error.stepUp else { throw error }
            try await account.stepUp(demand, using: .passkey(passkeys))
            return try await account.send(payment)
        }
    }

    func enrol(linkText: String) async throws -> Account {
        let invitation = try Invitation(scanned: linkText)
        try await client.enrolPasskey(invitation, name: "Work phone", using: passkeys)
        let account = try await client.signIn(using: .passkey(passkeys))
        return account
    }

    func leavePassword(jwt: String) async throws {
        try await client.enrolPasskey(Invitation(trustedJWT: jwt), using: passkeys)
    }

    func observe(showingOn screens: some StateScreens) async {
        for await state in client.states() {
            switch state {
            case .signedIn(let account): await screens.showHome(for: account)
            case .signedOut: await screens.showSignIn()
            case .suspended, .revoked: await screens.showNotice(of: state)
            }
        }
    }

    func diagnose(_ options: inout LatchkeyClient.Options) async {
        for finding in await client.checkSetup(appID: "ABCDE12345.com.example.app") { print(finding) }
        options.log = { event in print(event) }
    }

    func text(for error: any Error) -> String {
        UserMessage(error).text(translations: ["fr": [.signInAgain: "Veuillez vous reconnecter."]])
    }
}
