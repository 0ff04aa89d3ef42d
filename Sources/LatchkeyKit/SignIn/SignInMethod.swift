import LatchkeyCore

/// How the user proves who they are.
public struct SignInMethod: Sendable {
    struct Outcome: Sendable {
        let reply: TokenReply
        /// What the ID token must carry. Nil for a flow that has no nonce.
        let nonce: String?
    }

    let run: @Sendable (SignInAttempt) async throws -> Outcome

    /// The authorization code flow in the user's browser (RFC 8252). It works with any provider.
    public static func browser(_ browser: any Browser) -> SignInMethod {
        SignInMethod { try await BrowserFlow(attempt: $0, browser: browser).run() }
    }

    /// A passkey in the app's own screens, for the operator's own apps.
    ///
    /// The browser takes over when the server asks for that, or offers no native sign-in.
    public static func passkey(_ passkeys: any PasskeyProvider, fallback browser: (any Browser)? = nil) -> SignInMethod
    {
        SignInMethod { attempt in
            do {
                return try await ChallengeFlow(attempt: attempt, browser: browser).run(passkeys: passkeys)
            } catch let error as LatchkeyError where error.code == .browserRequired {
                guard let browser else { throw error }
                return try await BrowserFlow(attempt: attempt, browser: browser).run()
            }
        }
    }

    /// The device grant (RFC 8628): the user finishes on another device. `show` should return once the prompt is up.
    public static func deviceCode(_ show: @escaping @Sendable (DeviceCodePrompt) async throws -> Void) -> SignInMethod {
        SignInMethod { try await DeviceFlow(attempt: $0).run(show: show) }
    }
}
