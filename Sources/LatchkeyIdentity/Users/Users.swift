import LatchkeyStore

package enum UserError: Error {
    case notFound
    case usernameTaken
    case externalIDTaken
    /// Staff would lock themselves out.
    case ownAccount
}

/// Making, changing and deleting users.
package enum Users {
    package static func find(id: String, in transaction: Transaction) throws -> User {
        guard let user = try transaction.user(id: id) else { throw UserError.notFound }
        return user
    }

    package static func create(_ user: User, context: ActionContext, in transaction: Transaction) throws {
        guard try transaction.insert(user) else {
            let isNameTaken = try transaction.user(usernameKey: user.usernameKey) != nil
            throw isNameTaken ? UserError.usernameTaken : UserError.externalIDTaken
        }
        try context.audit(
            .userCreated, user: user.id, ["username": user.username, "origin": user.origin], in: transaction)
    }

    /// Makes the changes that are not nil, and returns the user as they are then.
    package static func change(
        _ user: User, isAdmin: Bool? = nil, isDisabled: Bool? = nil, context: ActionContext,
        in transaction: Transaction
    ) throws -> User {
        if isDisabled == true || isAdmin == false { try refuseOwnAccount(user, context: context) }
        var user = user
        if let isAdmin, isAdmin != user.isAdmin {
            user.isAdmin = isAdmin
            try transaction.setAdmin(isAdmin, userID: user.id)
            try context.audit(isAdmin ? .roleGranted : .roleRemoved, user: user.id, in: transaction)
        }
        if let isDisabled, isDisabled != user.isDisabled {
            user.isDisabled = isDisabled
            try transaction.setDisabled(isDisabled, userID: user.id)
            try context.audit(isDisabled ? .userDisabled : .userEnabled, user: user.id, in: transaction)
        }
        return user
    }

    package static func delete(_ user: User, context: ActionContext, in transaction: Transaction) throws {
        try refuseOwnAccount(user, context: context)
        try transaction.deleteUser(id: user.id)
        try context.audit(.userDeleted, user: user.id, in: transaction)
    }

    /// So that a slip in the console cannot shut its last user out.
    private static func refuseOwnAccount(_ user: User, context: ActionContext) throws {
        guard context.staff?.userID != user.id else { throw UserError.ownAccount }
    }
}
