import LatchkeyCoding
import LatchkeyCore
import LatchkeyKit
import LatchkeyUAF

enum AppCommands {
    static let all = [enrol, open, signIn, pending, approve, deny, changePIN, remove]

    static let userOption = Option("user", "NAME", summary: "The account, if this phone has several.")

    private static let signIn = Command(
        name: "signin", summary: "Sign in with this phone's key. Afterwards 'whoami' and 'token' work.",
        options: [
            userOption, Option("scope", "SCOPES", summary: "Default: openid profile email offline_access."),
            Option("dpop", summary: "Bind the tokens to a key, as some clients must."),
        ] + SoftwarePhone.options
    ) { invocation in
        try await SoftwarePhone.run(invocation) { app in
            let previous = try await LoginProfile.signedIn(invocation)
            let account = try await app.client.signIn(
                scopes: [Scope](spaceSeparated: invocation.value("scope") ?? "openid profile email offline_access"),
                options: SignInOptions(loginHint: invocation.value("user")), using: .deviceKey(app.key))
            try await app.shareSignIn(replacing: previous)
            let username = account.claims["preferred_username"]?.string
            invocation.report(
                JSON.Object([
                    "issuer": app.issuer, "sub": account.subject, "username": username,
                    "scope": account.scopes.spaceSeparated,
                ]), text: "Signed in to \(app.issuer)\(username.map { " as " + $0.printable() } ?? "").")
        }
    }

    private static let changePIN = Command(
        name: "change-pin", summary: "Change the PIN. LATCHKEY_PIN gives the old one, and LATCHKEY_NEW_PIN the new.",
        options: [userOption] + SoftwarePhone.options
    ) { invocation in
        try await SoftwarePhone.run(invocation) { app in
            var key = app.key
            key.prompts = UAFPrompts(terminal: invocation, newPINVariable: "LATCHKEY_NEW_PIN")
            try await PhoneClient(app.client, key: key).changePIN(of: invocation.value("user"))
            invocation.report(JSON.Object(["changed": true]), text: "The PIN is changed.")
        }
    }

    private static let remove = Command(
        name: "remove", summary: "Revoke this phone and delete its keys. It needs no PIN.",
        options: [
            Option("user", "NAME", summary: "Only for this account."),
            Option("local", summary: "Do not tell the server."),
        ] + SoftwarePhone.options
    ) { invocation in
        try await SoftwarePhone.run(invocation) { app in
            let user = invocation.value("user")
            let names = try await app.client.accounts(using: app.key).filter {
                user == nil || Username.matches(user, $0)
            }
            guard user == nil || !names.isEmpty else { throw CommandFailure("this phone has no such account") }
            let whose = names.isEmpty ? "this phone" : "the key of " + names.joined(separator: ", ").printable()
            try invocation.agree("Remove \(whose)? If it is the last way in, a new invitation will be needed.")
            var isTold = false
            if invocation.has("local") {
                for name in names { try await app.client.forgetDeviceKeys(app.key, of: name) }
            } else {
                isTold = try await app.phone.forgetTellingServer(user, evenIfLast: true)
            }
            try await app.forgetIfEmpty()
            invocation.report(
                JSON.Object(["removed": names, "server_told": isTold]),
                text: isTold ? "Removed." : "Removed here only. Revoke the phone at the server too.")
        }
    }
}

extension Invocation {
    /// Throws unless the user says yes, or has passed `--yes`.
    func agree(_ question: String) throws {
        guard has("yes") || Terminal.confirm(question) else { throw CommandFailure("not agreed, so nothing was done") }
    }
}
