import AuthenticationServices
import LatchkeyApple

/// The code of docs/guides/ios.md and docs/reference/ios.md.
@MainActor
struct PasskeySnippets {
    let window: ASPresentationAnchor

    func signIn(issuerURL: URL, ordersURL: URL) async throws -> Data {
        let client = try LatchkeyClient(issuer: issuerURL, clientID: "com.example.app")
        let account = try await client.signIn(using: .systemPasskey(anchor: window))
        let orders = try await account.send(.get(ordersURL))
        return orders.body
    }

    func enrol(client: LatchkeyClient, link: String) async throws -> Account {
        try await client.enrolPasskey(Invitation(scanned: link), using: SystemPasskeys(anchor: window))
        let account = try await client.signIn(using: .systemPasskey(anchor: window))
        return account
    }

    func check(client: LatchkeyClient) async {
        for finding in await client.checkSetup(teamID: "ABCDE12345") { print(finding) }
    }

    func upgrade(client: LatchkeyClient, jwt: String) async {
        _ = try? await client.enrolPasskey(Invitation(trustedJWT: jwt), using: SystemPasskeys.automaticUpgrade())
    }

    func deriveSecret(client: LatchkeyClient) async throws -> [UInt8]? {
        let (account, secret) = try await client.signIn(derivingSecretFrom: Array("notes key".utf8))
        try await account.updateSystemPasskeys()
        return secret?.bytes
    }

    func createAccount(client: LatchkeyClient) async throws {
        if #available(iOS 26, macOS 26, *) {
            let new = try await client.createAccount()
            print(new.name ?? "", new.email ?? "")
        }
    }
}
