import LatchkeyCoding
import LatchkeyCore
import LatchkeyStore

/// A claim about the user. Tokens, UserInfo and discovery all read this one table.
struct UserClaim: Sendable {
    enum Place {
        case accessToken, idToken, userInfo
    }

    static let all = [
        UserClaim(name: "name", scope: .profile, places: [.idToken, .userInfo]) { user, _ in
            user.displayName ?? user.username
        },
        UserClaim(name: "preferred_username", scope: .profile, places: [.idToken, .userInfo]) { user, _ in user.username
        },
        UserClaim(name: "email", scope: .email, places: [.userInfo]) { user, _ in user.email },
        UserClaim(name: "external_id", scope: nil, places: [.accessToken, .idToken, .userInfo]) { user, client in
            client.receivesExternalID ? user.externalID : nil
        },
    ]

    let name: String
    /// Nil for a claim that needs none.
    let scope: Scope?
    let places: [Place]
    let value: @Sendable (User, Client) -> String?

    /// Adds those that belong in this place, and that the scopes allow.
    static func add(
        to claims: inout JSON.Object, in place: Place, of user: User, for client: Client, hasScope: (Scope) -> Bool
    ) {
        for claim in all where claim.places.contains(place) {
            if let scope = claim.scope, !hasScope(scope) { continue }
            claims[claim.name] = claim.value(user, client)?.json
        }
    }
}
