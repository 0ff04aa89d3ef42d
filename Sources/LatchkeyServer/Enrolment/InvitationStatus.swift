import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore
import LatchkeyVerify

/// Tells the page that shows an invitation's QR code what has become of it.
struct InvitationStatus: Sendable {
    let invitations: Invitations
    let policy: PhonePolicy
    let hasPhoneApp: Bool
    let database: any Database

    func describe(_ request: Request) async throws -> HTTPResponse {
        let token = try PresentedToken(headers: request.headers)?.value ?? ""
        let (invitation, user) = try await database.read {
            try Invitations.usable(token: token, at: request.now, in: $0)
        }
        let link = invitations.link(to: invitation, token: token).text
        return .json(
            JSON.Object([
                "username": user.username, "opened": invitation.isOpened,
                "needs_code": invitation.terms.codeHash != nil, "passkey": policy.allowsPasskey(for: user),
                "link": link, "qr": hasPhoneApp ? QRCode(link)?.drawing : nil,
            ]))
    }
}
