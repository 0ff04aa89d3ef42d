import LatchkeyCoding

package struct User: Sendable, Equatable {
    /// The `sub` of tokens, which never changes. Its UTF-8 is the WebAuthn user handle.
    package let id: String
    package var username: String
    package var usernameKey: UsernameKey
    package var displayName: String?
    package var email: String?
    /// What the operator, or their import, has said of this address. Nil when they have said nothing.
    package var emailVerdict: Bool?
    package var externalID: String?
    /// Sorted, and each once.
    package var groups: [String] = []
    /// The operator's own. They are handed on to clients, and no rule reads them.
    package var attributes = JSON.Object()
    /// Who made the account: `admin`, `signup`, `import`, or a trusted issuer's URL.
    package let origin: String
    /// The trusted issuer's `sub` for this user.
    package var originSubject: String?
    package var isDisabled = false
    /// Any role opens the console.
    package var role: StaffRole?
    package let createdAt: Int64

    package init(id: String, username: String, usernameKey: UsernameKey, origin: String, createdAt: Int64) {
        self.id = id
        self.username = username
        self.usernameKey = usernameKey
        self.origin = origin
        self.createdAt = createdAt
    }

    package var isStaff: Bool { role != nil }
    package var isEmailVerified: Bool { emailVerdict == true }
    /// Anyone else may have typed any name and address.
    package var isMadeByOperator: Bool { origin == "admin" || origin == "import" }
}

extension User: Record {
    /// What follows FROM, for the users who exist.
    static let rows: SQL = "users WHERE \(SQL.isReal(in: "users"))"

    init(row: Row) throws {
        try self.init(
            id: row["id"], username: row["username"], usernameKey: row["username_key"], origin: row["origin"],
            createdAt: row["created_at"])
        displayName = try row["display_name"]
        email = try row["email"]
        emailVerdict = try row["email_verified"]
        externalID = try row["external_id"]
        groups = try (row["group_names"] as GroupNames?)?.names ?? []
        attributes = try row["attributes"] as JSON.Object? ?? JSON.Object()
        originSubject = try row["origin_subject"]
        isDisabled = try row["disabled"]
        role = try row["role"]
    }

    fileprivate var storedGroups: GroupNames? { groups.isEmpty ? nil : GroupNames(names: groups) }
    fileprivate var storedAttributes: JSON.Object? { attributes.members.isEmpty ? nil : attributes }
    fileprivate var uniqueKeys: [SQL] { ["username_key = \(usernameKey)", "external_id = \(externalID)"] }
}

/// A user's groups, kept in their row so that a token costs no second lookup. `memberships` is the index of it.
private struct GroupNames: JSONColumn {
    let names: [String]

    var object: JSON.Object { JSON.Object(["names": names]) }
}

extension GroupNames {
    init(json: JSON.Object) throws {
        names = try json.require("names", .strings)
    }
}

extension Transaction {
    /// False when the username, external ID or origin's subject is taken. With a `line`, the user is only staged.
    package func insert(_ user: User, from line: ImportLine? = nil) throws -> Bool {
        let insertion: SQL = """
            INSERT INTO users (id, username, username_key, display_name, email, email_verified, external_id,
                group_names, attributes, origin, origin_subject, disabled, role, created_at, import_id, import_line)
            VALUES (\(user.id), \(user.username), \(user.usernameKey), \(user.displayName), \(user.email),
                \(user.emailVerdict), \(user.externalID), \(user.storedGroups), \(user.storedAttributes),
                \(user.origin), \(user.originSubject), \(user.isDisabled), \(user.role), \(user.createdAt),
                \(line?.importID), \(line?.number))
            ON CONFLICT DO NOTHING
            """
        guard try insert(insertion, into: "users", keys: user.uniqueKeys, from: line) else { return false }
        try insertMemberships(of: user)
        try insertNameWords(of: user.displayName, userID: user.id)
        return true
    }

    /// Stores all that describes a user: not their role, nor whether they are disabled. False when the username or
    /// the external ID is another's.
    package func updateProfile(from old: User, to user: User, at now: Int64) throws -> Bool {
        let heldByOthers = user.uniqueKeys.map { "\($0) AND id <> \(user.id)" as SQL }
        guard try removeStagedRivals(in: "users", holding: heldByOthers, of: nil) else { return false }
        try run(
            """
            UPDATE users SET username = \(user.username), username_key = \(user.usernameKey),
                display_name = \(user.displayName), email = \(user.email), email_verified = \(user.emailVerdict),
                external_id = \(user.externalID), group_names = \(user.storedGroups), attributes = \(user.storedAttributes)
            WHERE id = \(user.id)
            """)
        if user.usernameKey != old.usernameKey {
            try enqueue(
                "UPDATE credentials SET enrolled_as = \(old.usernameKey) WHERE user_id = \(user.id) AND enrolled_as IS NULL"
            )
        }
        try replaceMemberships(of: old, with: user, at: now)
        if user.displayName != old.displayName {
            try enqueue("DELETE FROM name_words WHERE user_id = \(user.id)")
            try insertNameWords(of: user.displayName, userID: user.id)
        }
        return true
    }

    package func user(id: String) throws -> User? {
        try first("SELECT * FROM \(User.rows) AND id = \(id)")
    }

    package func user(usernameKey: UsernameKey) throws -> User? {
        try first("SELECT * FROM \(User.rows) AND username_key = \(usernameKey)")
    }

    package func user(externalID: String) throws -> User? {
        try first("SELECT * FROM \(User.rows) AND external_id = \(externalID)")
    }

    package func user(origin: String, subject: String) throws -> User? {
        try first("SELECT * FROM \(User.rows) AND origin = \(origin) AND origin_subject = \(subject)")
    }

    /// Addresses are not unique, and are compared without the case of their ASCII letters.
    package func users(email: String, limit: Int64) throws -> [User] {
        try all("SELECT * FROM \(User.rows) AND lower(email) = lower(\(email)) LIMIT \(limit)")
    }

    package func hasEnabledAdmin() throws -> Bool {
        try exists(
            """
            SELECT 1 FROM \(connection.dialect.table("users", by: "users_with_role"))
            WHERE role IS NOT NULL AND role = \(StaffRole.admin) AND disabled = 0 LIMIT 1
            """)
    }

    package func setDisabled(_ isDisabled: Bool, userID: String) throws {
        try run("UPDATE users SET disabled = \(isDisabled) WHERE id = \(userID)")
    }

    package func setRole(_ role: StaffRole?, userID: String) throws {
        try run("UPDATE users SET role = \(role) WHERE id = \(userID)")
    }

    package func deleteUser(id: String, at now: Int64) throws {
        try record(.user, id: id, userID: id, at: now)
        try run("DELETE FROM users WHERE id = \(id)")
    }
}
