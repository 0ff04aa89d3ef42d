import LatchkeyCoding

extension UserCommands {
    static let profileOptions = [
        Option("display-name", "NAME", summary: "The name that people see."),
        Option("email", "ADDRESS", summary: "The user's e-mail address."),
        Option("email-verified", summary: "Tell clients that the address is the user's own."),
        Option("external-id", "ID", summary: "Your own ID for the user."),
        Option("group", "NAME", repeatable: true, summary: "Put the user into this group."),
        Option(
            "attribute", "NAME=TEXT", repeatable: true, summary: "Set an attribute. NAME:=JSON sets any JSON value."),
    ]

    static let roleOption = Option("role", "ROLE", summary: "admin, help_desk or auditor.")

    static let editCommand = onUser(
        "edit", "Change a user's names, address, groups or attributes. Their ID stays.",
        options: [Option("username", "NAME", summary: "The new username.")] + profileOptions + [
            Option("leave-group", "NAME", repeatable: true, summary: "Take the user out of this group."),
            Option("remove-attribute", "NAME", repeatable: true, summary: "Remove this attribute."),
            Option(
                "clear", "FIELD", repeatable: true,
                summary: "Empty one of: " + clearable.keys.sorted().joined(separator: ", ") + "."),
        ], run: edit)

    /// The member that each stands for, and its value when empty.
    private static let clearable: [String: (member: String, empty: JSON)] = [
        "display-name": ("display_name", .null), "email": ("email", .null),
        "email-verified": ("email_verified", .bool(false)),
        "external-id": ("external_id", .null), "groups": ("groups", .null),
    ]

    /// The members that adding and editing send alike.
    static func profile(in invocation: Invocation) -> JSON.Object {
        JSON.Object([
            "display_name": invocation.value("display-name"), "email": invocation.value("email"),
            "email_verified": invocation.has("email-verified") ? true : nil,
            "external_id": invocation.value("external-id"),
        ])
    }

    static func attributes(in invocation: Invocation) throws -> JSON.Object {
        try invocation.values("attribute").reduce(into: JSON.Object()) { attributes, pair in
            let parts = pair.split(atByte: "=", limit: 1, keepingEmpty: true)
            guard parts.count == 2 else { throw UsageError("--attribute must be like department=sales") }
            guard parts[0].hasSuffix(":") else {
                attributes[parts[0]] = .string(parts[1])
                return
            }
            guard let value = try? JSON(parsing: parts[1].utf8) else {
                throw UsageError("what follows := must be JSON")
            }
            attributes[String(parts[0].dropLast())] = value
        }
    }

    static func setRole(_ role: String?, _ invocation: Invocation, _ admin: AdminClient, _ path: String) async throws {
        let change = try await Revocation(
            "PATCH", path, body: JSON.Object(["role": role?.json ?? JSON.null]), invocation, admin)
        let name = change.reply.cell("username").printable()
        let outcome = role.map { $0 == "admin" ? "is an admin" : "has the role \($0)" } ?? "has no role"
        change.report(change.reply, text: "\(name) \(outcome) now.", for: invocation)
    }

    @Sendable private static func edit(_ invocation: Invocation, _ admin: AdminClient, _ path: String) async throws {
        var body = profile(in: invocation)
        body["username"] = invocation.value("username")?.json
        if invocation.has("group") { body["join_groups"] = invocation.values("group").json }
        if invocation.has("leave-group") { body["leave_groups"] = invocation.values("leave-group").json }
        for field in invocation.values("clear") {
            guard let (member, empty) = clearable[field] else {
                throw UsageError("there is no field \(field) to clear")
            }
            guard body[member] == nil else { throw UsageError("\(field) cannot be both set and cleared") }
            body[member] = empty
        }
        var changed = try attributes(in: invocation)
        for name in invocation.values("remove-attribute") { changed[name] = .null }
        guard !body.members.isEmpty || !changed.members.isEmpty else { throw UsageError("say what to change") }

        let before = try await admin.call("GET", path)
        // A typing error must not look as if someone had lost their access.
        let groups = try before.require("groups", .strings)
        if let unknown = invocation.values("leave-group").first(where: { !groups.containsSameBytes(as: $0.trimmed) }) {
            throw CommandFailure("the user is not in the group \(unknown); nothing was changed")
        }
        if !changed.members.isEmpty {
            body["attributes"] = try before.require("attributes", .object).merging(changed).json
        }
        let user = try await admin.call("PATCH", path, body: body)
        invocation.report(user, text: "Changed \(user.cell("username").printable()).")
    }
}
