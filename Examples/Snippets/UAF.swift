import LatchkeyKit

protocol UAFScreen: Sendable {
    func ask(isNew: Bool, attemptsLeft: Int?) async -> String?
    func show(_ text: String) async -> Bool
}

/// The code of docs/reference/uaf.md.
struct UAFSnippets {
    let pinSheet: any UAFScreen
    let confirmSheet: any UAFScreen

    func enrol(client: LatchkeyClient, link: String) async throws -> Account {
        var prompts = UAFPrompts()
        prompts.secret = { request in await pinSheet.ask(isNew: request.isNew, attemptsLeft: request.attemptsLeft) }
        let key = DeviceKey.pin(prompts)

        try await client.enrol(Invitation(scanned: link), using: key)
        let account = try await client.signIn(using: .deviceKey(key))
        return account
    }

    func authenticate(issuer: String, keyStore: any KeyStore, store: any StateStore) async throws -> some Sendable {
        var prompts = UAFPrompts()
        prompts.secret = { request in await pinSheet.ask(isNew: request.isNew, attemptsLeft: request.attemptsLeft) }
        prompts.confirmTransaction = { text in await confirmSheet.show(text) }

        let transport = SystemTransport()
        let pin = AppSecretAuthenticator(.pin, keys: keyStore, store: store)
        let client = UAFClient(authenticators: [pin], store: store, transport: transport, prompts: prompts)
        let server = try UAFServerConnection(
            requestURL: issuer + "/uaf/request", responseURL: issuer + "/uaf/response", transport: transport)
        let verdict = try await server.perform(
            .authentication, context: #"{"client_id": "com.example.app"}"#, with: client,
            as: UAFCaller(.iOS(bundleID: "com.example.app")))
        return verdict
    }
}
