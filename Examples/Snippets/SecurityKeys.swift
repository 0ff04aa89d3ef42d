import LatchkeyHID
import LatchkeyKit
import LatchkeyPCSC
import LatchkeyTesting

protocol KeyScreen: Sendable {
    func askPIN(attemptsLeft: Int?) async -> String?
    func show(_ text: String) async
}

/// The code of docs/guides/security-keys.md.
struct SecurityKeySnippets {
    let sheet: any KeyScreen
    let banner: any KeyScreen

    func signIn(client: LatchkeyClient, options: JSON, send: (JSON) -> Void) async throws -> Account {
        let keys = SecurityKeyClient(
            transport: HIDTransport(),
            prompts: KeyPrompts(
                pin: { request in await sheet.askPIN(attemptsLeft: request.attemptsLeft) },
                touch: { await banner.show("Touch your security key") }))

        // With any WebAuthn server:
        let response = try await keys.getAssertion(RequestOptions(json: options), origin: "https://example.com")
        send(response.json)

        // With a Latchkey server:
        let account = try await client.signIn(using: .passkey(keys))
        return account
    }

    func list(pin: String) async throws {
        try await SecurityKey.withConnection(over: PCSCTransport()) { key in
            try await key.verifyPIN(pin, for: .manageCredentials)
            for credential in try await key.credentials() { print(credential.rpID, credential.user.name) }
        }
    }

    func inSoftware() throws -> SecurityKeyClient {
        let key = try SoftwareSecurityKey(model: .ctap21, pin: "123456")
        let keys = SecurityKeyClient(transport: key.nfc, prompts: KeyPrompts(pin: { _ in "123456" }))
        return keys
    }
}
