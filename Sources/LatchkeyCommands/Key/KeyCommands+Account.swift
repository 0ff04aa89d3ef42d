import LatchkeyCoding
import LatchkeyCore
import LatchkeyKit

extension KeyCommands {
    static let register = Command(
        name: "register", summary: "Add a security key to the account that an invitation is for.", operands: ["LINK"],
        options: [KeyDevice.option, Option("name", "NAME", summary: "What the account page calls the key.")]
            + KeyService.options(defaultIssuer: "the link's origin")
            + [Option("link-origin", "URL", summary: "The server's link_origin, if that is not the issuer."), .json]
    ) { invocation in
        guard let link = try? PhoneLink(parsing: invocation.operands[0]) else {
            throw CommandFailure("the text is not an invitation link")
        }
        let service = try KeyService(invocation, otherwise: JSON.Object(["issuer": link.origin]))
        let store = try LoginProfile.store(invocation)
        // Before the invitation is spent: this throws if a newer version wrote the item.
        _ = try await KeyService.remembered(in: store)
        // The SDK sends a link's token only to the issuer that the link names, unless it is told of this origin.
        let isVouchedFor = try invocation.value("link-origin", as: "an origin") { try URI($0).origin } == link.origin
        let invitation = try isVouchedFor ? Invitation(token: link.token) : Invitation(link)
        let passkeys = try await KeyDevice.chosen(in: invocation).client(for: invocation)
        let id = try await service.client(store).enrolPasskey(
            invitation, name: invocation.value("name"), using: passkeys)
        try await service.remember(in: store)
        invocation.report(
            JSON.Object(["id": id, "issuer": service.profile.issuer]),
            text: "The security key is registered with \(service.profile.issuer). Use it with 'latchkey key signin'.")
    }

    static let signIn = Command(
        name: "signin", summary: "Sign in with a security key, without a browser.",
        options: [KeyDevice.option, Option("user", "NAME", summary: "The account to sign in to.")]
            + KeyService.options(defaultIssuer: "where 'key register' last ran")
            + [Option("scope", "SCOPES", summary: "Default: \(LoginProfile.defaultScopes)."), .json]
    ) { invocation in
        let store = try LoginProfile.store(invocation)
        let service = try await KeyService(invocation, otherwise: KeyService.remembered(in: store) ?? JSON.Object())
        let (profile, previous) = try await (service.profile, LoginProfile.signedIn(invocation))
        let passkeys = try await KeyDevice.chosen(in: invocation).client(for: invocation)
        let account = try await service.client(store).signIn(
            scopes: [Scope](spaceSeparated: invocation.value("scope") ?? LoginProfile.defaultScopes),
            options: SignInOptions(loginHint: invocation.value("user")), using: .passkey(passkeys))
        try await profile.finishSignIn(of: account, replacing: previous, invocation)
    }
}
