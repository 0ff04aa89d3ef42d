import LatchkeyCore
import LatchkeyIdentity

/// The page on which people manage their account. Its script does everything through the account API.
struct AccountPage: Sendable {
    let cookie: SessionCookie
    let pages: Pages
    let signInPage: SignInPage
    let policy: PhonePolicy
    let hasPhoneApp: Bool

    func show(_ request: Request) async throws -> HTTPResponse {
        guard let signedIn = try await cookie.signedIn(request) else { return signInPage.page(next: Endpoint.account) }
        let user = signedIn.user
        let values: [String: HTML] = [
            "name": "\(user.displayName ?? user.username)", "username": "\(user.username)",
            "by_phone": .flag(signedIn.authentication.strength == .crossDevice),
            "passkeys": .flag(policy.allowsPasskey(for: user)), "phones": .flag(hasPhoneApp),
        ]
        return pages.page("Your account", Templates.account, values, script: "account.js", isWide: true)
    }
}
