import LatchkeyStore
import LatchkeySupport

package enum CredentialError: Error {
    case notFound
    /// It is registered already, by this user or another.
    case exists
    /// The account would have no way in, and nobody has confirmed that.
    case lastCredential
}

/// Renaming and removing credentials. `Enrolment` adds them.
package enum Credentials {
    /// Who removes a credential. The audit trail shows it as `by`.
    package enum Remover: Sendable {
        case user, admin
        /// A new key of the same authenticator.
        case replacement
        /// A UAF deregistration, under this kind of authority.
        case authority(AuthorityKind)

        var name: String {
            switch self {
            case .user: "user"
            case .admin: "admin"
            case .replacement: "replacement"
            case .authority(let kind): kind.rawValue
            }
        }
    }

    package static let maximumPerUser = 100

    package static func checkedName(_ text: String) throws -> String {
        try Label.checked(text, as: "the name", limit: 64)
    }

    package static func rename(
        id: String, userID: String, to name: String, context: ActionContext, in transaction: Transaction
    ) throws {
        guard try transaction.renameCredential(id: id, userID: userID, to: checkedName(name)) else {
            throw CredentialError.notFound
        }
        try context.audit(.credentialRenamed, user: userID, ["credential_id": id], in: transaction)
    }

    /// The grants and browser sign-ins that the credential began end with it.
    package static func remove(
        id: String, userID: String, by remover: Remover, context: ActionContext, in transaction: Transaction
    ) throws {
        guard try transaction.deleteCredential(id: id, userID: userID) else { throw CredentialError.notFound }
        try context.audit(.credentialRemoved, user: userID, ["credential_id": id, "by": remover.name], in: transaction)
    }

    /// Call it after a removal, which it undoes by throwing.
    package static func requireWayIn(for userID: String, unlessConfirmed isConfirmed: Bool, in transaction: Transaction)
        throws
    {
        guard !isConfirmed, try transaction.credentials(userID: userID).isEmpty else { return }
        throw CredentialError.lastCredential
    }
}
