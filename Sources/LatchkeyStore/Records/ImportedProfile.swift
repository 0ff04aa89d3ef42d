import LatchkeyCoding

/// What one line of an import says about a user. Nil is what it does not speak of. It cannot speak of a role.
package struct ImportedProfile: Sendable {
    /// As the admin API spells them.
    package static let members = [
        "username", "display_name", "email", "email_verified", "external_id", "groups", "attributes", "disabled",
    ]

    package var username: String
    package var displayName: String?
    package var email: String?
    package var isEmailVerified: Bool?
    package var externalID: String?
    package var groups: [String]?
    package var attributes: JSON.Object?
    package var isDisabled: Bool?

    package init(username: String) {
        self.username = username
    }

    package init(json: JSON.Object) throws {
        username = try json.require("username", .string)
        displayName = try json.optional("display_name", .string)
        email = try json.optional("email", .string)
        isEmailVerified = try json.optional("email_verified", .bool)
        externalID = try json.optional("external_id", .string)
        groups = try json.optional("groups", .strings)
        attributes = try json.optional("attributes", .object)
        isDisabled = try json.optional("disabled", .bool)
    }

    /// All that a line could say about this user.
    package init(_ user: User) {
        username = user.username
        displayName = user.displayName
        email = user.email
        isEmailVerified = user.emailVerdict
        externalID = user.externalID
        groups = user.groups
        attributes = user.attributes
        isDisabled = user.isDisabled
    }

    package var object: JSON.Object {
        JSON.Object([
            "username": username, "display_name": displayName, "email": email, "email_verified": isEmailVerified,
            "external_id": externalID, "groups": groups, "attributes": attributes, "disabled": isDisabled,
        ])
    }
}
