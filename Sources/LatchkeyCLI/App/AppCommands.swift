import LatchkeyKit

enum AppCommands {
    static let all = [enrol, signIn, changePIN, remove]

    static let userOption = Option("user", "NAME", summary: "The account, if this phone has several.")

    private static let dpopOption = Option("dpop", summary: "Bind the tokens to a key, as some clients must.")

    private static let enrol = Command(
        name: "enrol", summary: "Enrol from an invitation link. LATCHKEY_PIN gives the PIN.", operands: ["LINK"],
        options: SoftwarePhone.options
    ) { invocation in
        let invitation = try Invitation(scanned: invocation.operands[0])
        let phone = try await SoftwarePhone(invocation, link: invocation.operands[0])
        let username: String?
        do {
            username = try await phone.client.enrol(invitation, using: phone.key)
        } catch let error as UAFError where error.code == .noSuitableAuthenticator {
            throw CommandFailure("this account is enrolled here already, or the server accepts no software PIN key")
        } catch let error as TransportError {
            // The server may have taken the key all the same, and a sign-in will tell.
            if try await !phone.client.accounts(using: phone.key).isEmpty { try await phone.remember() }
            throw error
        }
        try await phone.remember()
        invocation.report(
            JSON.Object(["issuer": phone.issuer, "username": username]),
            text: "Enrolled \((username ?? "").printable()) at \(phone.issuer). Next: latchkey app signin")
    }

    private static let signIn = Command(
        name: "signin", summary: "Sign in with this phone's key. Afterwards 'whoami' and 'token' work.",
        options: [
            userOption, Option("scope", "SCOPES", summary: "Default: openid profile email offline_access."), dpopOption,
        ] + SoftwarePhone.options
    ) { invocation in
        let phone = try await SoftwarePhone(invocation)
        let scopes = [Scope](spaceSeparated: invocation.value("scope") ?? "openid profile email offline_access")
        let account = try await signIn(phone, scopes: scopes, invocation)
        try await phone.shareSignIn()
        let username = account.claims["preferred_username"]?.string
        invocation.report(
            JSON.Object([
                "issuer": phone.issuer, "sub": account.subject, "username": username,
                "scope": account.scopes.spaceSeparated,
            ]), text: "Signed in to \(phone.issuer)\(username.map { " as " + $0.printable() } ?? "").")
    }

    private static let changePIN = Command(
        name: "change-pin", summary: "Change the PIN. LATCHKEY_PIN gives the old one, and LATCHKEY_NEW_PIN the new.",
        options: SoftwarePhone.options
    ) { invocation in
        let phone = try await SoftwarePhone(invocation)
        for case let pin as AppSecretAuthenticator in phone.client.authenticators(of: phone.key) {
            try await pin.changeSecret(asking: UAFPrompts(terminal: invocation, newPINVariable: "LATCHKEY_NEW_PIN"))
        }
        invocation.report(JSON.Object(["changed": true]), text: "The PIN is changed.")
    }

    private static let remove = Command(
        name: "remove", summary: "Remove an account's key from this phone and from the server.",
        options: [
            userOption, dpopOption,
            Option("local", summary: "Need no PIN, and do not tell the server. Without --user, remove every account."),
        ] + SoftwarePhone.options
    ) { invocation in
        let phone = try await SoftwarePhone(invocation)
        guard invocation.has("yes") || Terminal.confirm("Remove the key? Signing in again will take a new invitation.")
        else { throw CommandFailure("nothing was removed") }
        if invocation.has("local") {
            let user = invocation.value("user")
            guard try await user.map(phone.client.accounts(using: phone.key).containsSameBytes) ?? true else {
                throw CommandFailure("this phone has no such account")
            }
            try await phone.client.forgetDeviceKeys(phone.key, of: user)
        } else {
            let account = try await signIn(phone, scopes: [.openID, .account], invocation)
            try await account.removeDeviceKey(phone.key)
            _ = try? await account.signOut()
        }
        try await phone.forgetIfEmpty()
        invocation.report(
            JSON.Object(["removed": true, "server_told": !invocation.has("local")]),
            text: invocation.has("local") ? "Removed here. The server still lists the key." : "Removed.")
    }

    private static func signIn(_ phone: SoftwarePhone, scopes: [Scope], _ invocation: Invocation) async throws
        -> Account
    {
        do {
            return try await phone.client.signIn(
                scopes: scopes, options: SignInOptions(loginHint: invocation.value("user")),
                using: .deviceKey(phone.key))
        } catch let error as UAFError where error.code == .noSuitableAuthenticator {
            throw CommandFailure("this phone has no key for that account; run 'latchkey app enrol LINK'")
        } catch let error as UAFError where error.code == .userLockout && error.retryAfter == nil {
            throw CommandFailure("\(error); run 'latchkey app remove --local', and enrol again")
        }
    }
}
