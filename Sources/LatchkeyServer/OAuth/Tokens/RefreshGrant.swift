import LatchkeyCoding
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport

struct RefreshGrant: Sendable {
    let clients: ClientRegistry
    let grants: Grants
    let tokenIssuer: TokenIssuer
    let keyedHash: KeyedHash
    let failures: FailureLog
    let database: any Database

    func redeem(_ form: Form, caller: Caller) async throws -> TokenResponse {
        guard let token = RefreshToken(try form.require("refresh_token"), keyedHash: keyedHash) else {
            throw GrantError.unknownRefreshToken
        }
        do {
            return try await redeem(token, form, caller: caller)
        } catch let error as GrantError {
            if let reason = Self.reason(for: error) { await record(reason, of: token, caller: caller) }
            throw error
        } catch let refusal as Refusal where [.invalidScope, .invalidTarget].contains(refusal.code) {
            await record(refusal.code.rawValue, of: token, caller: caller)
            throw refusal
        }
    }

    private func redeem(_ token: RefreshToken, _ form: Form, caller: Caller) async throws -> TokenResponse {
        let (live, permissions) = try await database.commit(as: caller) {
            [clients, grants, issuer = tokenIssuer.issuer] commit in
            let live = try grants.refresh(with: token, in: commit)
            // In the transaction, so that asking for too much does not use the token up.
            let asked = try live.grant.permissions.withScopes(askedIn: form, by: commit.caller.client, among: clients)
            return (live, try asked.narrowed(to: form.all("resource"), for: commit.caller.client, issuer: issuer))
        }
        return try tokenIssuer.tokens(for: live, limitedTo: permissions, caller: caller)
    }

    private static func reason(for error: GrantError) -> String? {
        switch error {
        case .unknownRefreshToken: "no_usable_grant"
        case .refreshTokenNeedsKey: "wrong_key"
        case .refreshTokenNeedsInstance: "wrong_instance"
        case .deviceRevoked: "device_revoked"
        // A reuse is recorded as the grant's end, and no refresh throws the others.
        case .refreshTokenReused, .noSuchConsent, .signInEnded, .codeUsedOrExpired: nil
        }
    }

    /// The token is one that this server has made, so its refusal may be the trace of a theft.
    private func record(_ reason: String, of token: RefreshToken, caller: Caller) async {
        let grant = try? await database.peek { try $0.grant(id: token.grantID, at: caller.now) }
        await failures.record(
            .refreshRefused, user: grant?.userID, client: caller.clientID, reason: reason, ["grant_id": token.grantID],
            context: caller.context)
    }
}
