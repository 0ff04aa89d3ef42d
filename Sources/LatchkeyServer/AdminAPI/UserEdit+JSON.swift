import LatchkeyCoding
import LatchkeyIdentity
import LatchkeyStore

extension UserEdit {
    static let members = [
        "username", "display_name", "email", "email_verified", "external_id", "groups", "attributes", "role", "admin",
        "disabled",
    ]

    /// A member that is absent stays as it is, and one that is null is cleared. `user` is nil for a new one.
    init(_ body: JSON.Object, for user: User? = nil) throws {
        self.init()
        username = try body["username"].map { _ in try body.require("username", .string) }
        displayName = try body.clearable("display_name", .string)
        email = try body.clearable("email", .string)
        isEmailVerified = try body.optional("email_verified", .bool)
        externalID = try body.clearable("external_id", .string)
        groups = try body.clearable("groups", .strings).map { $0 ?? [] }
        joinedGroups = try body.optional("join_groups", .strings) ?? []
        leftGroups = try body.optional("leave_groups", .strings) ?? []
        attributes = try body.clearable("attributes", .object).map { $0 ?? JSON.Object() }
        isDisabled = try body.optional("disabled", .bool)
        role = try body.clearable("role", .role)
        guard let isAdmin = try body.optional("admin", .bool) else { return }
        if let role {
            guard (role == .admin) == isAdmin else {
                throw MalformedInput("\"admin\" and \"role\" disagree; send only role")
            }
        } else if isAdmin || user?.role == .admin {
            role = .some(isAdmin ? .admin : nil)
        }
    }
}

extension JSON.Shape<StaffRole> {
    static var role: Self {
        Self("admin, help_desk or auditor, or for a token metrics") { $0.string.flatMap(StaffRole.init(rawValue:)) }
    }
}

extension JSON.Object {
    /// Nil when the member is absent, and `.some(nil)` when it is null.
    fileprivate func clearable<Value>(_ name: String, _ shape: JSON.Shape<Value>) throws -> Value?? {
        guard self[name] != nil else { return .none }
        return .some(try optional(name, shape))
    }
}
