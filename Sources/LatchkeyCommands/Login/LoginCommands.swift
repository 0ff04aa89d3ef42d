import LatchkeyCoding
import LatchkeyCore
import LatchkeyKit

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

enum LoginCommands {
    static let all = [login, token, whoami, logout]

    private static let secretVariable = "LATCHKEY_CLIENT_SECRET"
    private static let parameter = Option(
        "parameter", "NAME=VALUE", repeatable: true, summary: "One more parameter of the request to the provider.")

    private static let login = Command(
        name: "login", summary: "Sign in to an OpenID provider.",
        options: [
            Option("issuer", "URL", summary: "The provider. Default: LATCHKEY_ISSUER, or \(LoginProfile.localIssuer)."),
            Option("client", "ID", summary: "Default: latchkey-cli. A client's secret goes in \(secretVariable)."),
            Option("scope", "SCOPES", repeatable: true, summary: "Default: \(LoginProfile.defaultScopes)."),
            Option("resource", "URI", repeatable: true, summary: "An API that the tokens are for."),
            parameter,
            Option("no-browser", summary: "Print the URL, and open nothing."),
            Option("device-code", summary: "Finish on another device, by a code or a QR code."),
            Option("redirect-uri", "URI", summary: "Default: \(LoginProfile.anyPortRedirect), on any free port."),
            Option("dpop", summary: "Bind the tokens to a key. They then do not work as Bearer tokens."),
            Option("no-par", summary: "Do not push the request to the provider first (RFC 9126)."),
            Option("ca-file", "FILE", summary: "PEM roots to trust besides the system's."), .json,
        ]
    ) { invocation in
        let secret = invocation.environment[secretVariable]?.trimmed
        let profile = try LoginProfile(invocation, clientSecret: secret)
        let client = try profile.client(forSigningIn: invocation, store: LoginProfile.store(invocation))
        let options = try SignInOptions(
            resources: invocation.values("resource"), extraParameters: parameters(in: invocation))
        let previous = try await LoginProfile.signedIn(invocation)
        let scopes =
            invocation.has("scope") ? invocation.values("scope").joined(separator: " ") : LoginProfile.defaultScopes
        let account: Account
        do {
            account = try await client.signIn(
                scopes: [Scope](spaceSeparated: scopes), options: options,
                using: invocation.has("device-code") ? .deviceCode { show($0) } : .browser(DesktopBrowser(invocation)))
        } catch let error as LatchkeyError where secret == nil && mayWantSecret(error) {
            throw CommandFailure("\(error); if the provider gave this client a secret, set \(secretVariable)")
        }
        try await profile.finishSignIn(of: account, replacing: previous, invocation)
    }

    private static let token = Command(
        name: "token", summary: "Print an access token, refreshed if need be.",
        options: [
            Option("resource", "URI", summary: "Narrow the token to this API."),
            Option("refresh", summary: "Get a new token even if the saved one is still good."), .json,
        ]
    ) { invocation in
        try await withAccount(invocation) { account, _ in
            let resource = invocation.value("resource")
            var token = try await account.accessToken(for: resource)
            if invocation.has("refresh") { token = try await account.accessToken(replacing: token, for: resource) }
            if token.isBound { Terminal.note("This token is bound to a key, and works only with a DPoP proof.") }
            let result = JSON.Object([
                "access_token": token.value, "token_type": token.isBound ? "DPoP" : "Bearer",
                "expires_at": token.expiresAt?.unixSeconds,
            ])
            invocation.report(result, text: token.value)
        }
    }

    private static let whoami = Command(
        name: "whoami", summary: "Ask the provider who is signed in.", options: [.json]
    ) { invocation in
        try await withAccount(invocation) { account, profile in
            let identity = try await account.identity()
            var facts = identity.claims
            if let failure = identity.userInfoFailure {
                Terminal.note("This is from the verified ID token, since UserInfo cannot be used: \(failure)")
                facts["source"] = "id_token".json
            }
            facts["iss"] = .string(profile.issuer)
            let labels: KeyValuePairs = [
                "preferred_username": "Username", "name": "Name", "email": "E-mail", "sub": "ID", "iss": "Issuer",
            ]
            let rows = labels.compactMap { claim, label in facts[claim]?.string.map { [label, $0] } }
            invocation.report(facts, text: Terminal.table(rows))
        }
    }

    private static let logout = Command(
        name: "logout", summary: "Forget the tokens, and have the provider revoke them.",
        options: [Option("browser", summary: "Also open the page that signs the browser out."), parameter, .json]
    ) { invocation in
        let parameters = try parameters(in: invocation)
        guard parameters.isEmpty || invocation.has("browser") else { throw UsageError("--parameter needs --browser") }
        guard let (account, _) = try await LoginProfile.signedIn(invocation) else {
            try await LoginProfile.forget(invocation)
            return invocation.report(JSON.Object(["revoked": false]), text: "Nobody was signed in.")
        }
        let wasRevoked = try await LoginProfile.signOut(account, invocation)
        if invocation.has("browser") {
            do {
                try await DesktopBrowser(invocation).open(
                    account.logoutURL(extraParameters: parameters), to: "sign out")
            } catch let error as LatchkeyError where error.code == .unsupported {
                Terminal.note("The provider has no page that signs the browser out.")
            }
        }
        invocation.report(
            JSON.Object(["revoked": wasRevoked]),
            text: wasRevoked ? "Signed out." : "Signed out here. The provider offers no way to revoke the tokens.")
    }

    private static func parameters(in invocation: Invocation) throws -> [String: String] {
        try invocation.values("parameter").reduce(into: [:]) { parameters, text in
            let parts = text.split(atByte: "=", limit: 1)
            guard parts.count == 2 else { throw UsageError("--parameter must be NAME=VALUE") }
            guard parameters.updateValue(parts[1], forKey: parts[0]) == nil else {
                throw UsageError("--parameter \(parts[0]) is given twice")
            }
        }
    }

    /// Google says so only in the description of an `invalid_request`.
    private static func mayWantSecret(_ error: LatchkeyError) -> Bool {
        error.serverError == "invalid_client" || (error.serverError != nil && error.reason.contains("secret"))
    }

    private static func withAccount(_ invocation: Invocation, _ body: (Account, LoginProfile) async throws -> Void)
        async throws
    {
        let advice = "run 'latchkey login', or 'latchkey app signin' if you have enrolled"
        guard let (account, profile) = try await LoginProfile.signedIn(invocation) else {
            throw CommandFailure("nobody is signed in; \(advice)")
        }
        do {
            try await body(account, profile)
        } catch let error as LatchkeyError where [.signedOut, .unknownDevice].contains(error.code) {
            throw CommandFailure("\(error); \(advice)", causedBy: error)
        }
    }

    private static func show(_ prompt: DeviceCodePrompt) {
        Terminal.showQRCode(of: (prompt.completeURL ?? prompt.url).absoluteString, on: .standardError)
        Terminal.note("Scan the code, or open this page on another device:\n\(prompt.completeURL ?? prompt.url)")
        Terminal.note("Your code is \(prompt.userCode.printable())")
    }
}
