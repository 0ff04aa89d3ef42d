extension User {
    /// Checks each field, whoever supplied it.
    init(
        id: String = Random.bytes(16).hex, username: String, displayName: String? = nil, email: String? = nil,
        externalID: String? = nil,
        origin: String, at now: Int64
    ) throws {
        let username = try Username.checked(username)
        self.init(id: id, username: username, usernameKey: Username.key(username), origin: origin, createdAt: now)
        self.displayName = try displayName.map { try Label.checked($0, as: "the display name") }
        self.email = try email.map(Self.checkedEmail)
        self.externalID = try externalID.map(Self.checkedExternalID)
    }

    /// Never trimmed or folded, since two IDs that differ at all are two users.
    static func checkedExternalID(_ text: String) throws -> String {
        guard try Label.checked(text, as: "the external ID", limit: 255).isSameBytes(as: text) else {
            throw MalformedInput("the external ID must have no spaces around it")
        }
        return text
    }

    private static func checkedEmail(_ text: String) throws -> String {
        let email = try Label.checked(text, as: "the e-mail address", limit: 254)
        guard email.split(atByte: "@").count >= 2 else {
            throw MalformedInput("the e-mail address must be like name@example.com")
        }
        return email
    }
}

extension Transaction {
    func create(_ user: User, request: Request) throws {
        guard try insert(user) else {
            throw try self.user(usernameKey: user.usernameKey) == nil
                ? Refusal(409, "external_id_taken", "another user has this external ID")
                : Refusal(409, "username_taken", "another user has this username")
        }
        try insert(request.audit(.userCreated, user: user.id, ["username": user.username, "origin": user.origin]))
    }
}
