import LatchkeyCoding
import LatchkeyServer

extension UserCommands {
    static func setAdmin(_ isAdmin: Bool, _ invocation: Invocation, _ admin: AdminClient, _ path: String) async throws {
        let user = try await admin.call("PATCH", path, body: JSON.Object(["admin": isAdmin]))
        invocation.report(user, text: "\(user.cell("username").printable()) is \(isAdmin ? "an" : "no") admin now.")
    }

    @Sendable static func revoke(_ invocation: Invocation, _ admin: AdminClient, _ path: String) async throws {
        let chosen = ["credential", "grant", "invitations"].filter(invocation.has)
        guard let kind = chosen.first, chosen.count == 1 else {
            throw UsageError("give one of --credential, --grant and --invitations")
        }
        let target = kind == "invitations" ? kind : try "\(kind)s/" + Form.escape(invocation.require(kind))
        try await admin.call("DELETE", path + "/" + target)
        invocation.report(JSON.Object(["revoked": kind]), text: "Revoked the \(kind).")
    }

    @Sendable static func export(_ invocation: Invocation, _ admin: AdminClient, _ path: String) async throws {
        var data = try await admin.call("GET", path + "/export")
        if let next = data["history_next"]?.string {
            let query: Form = ["user_id": data["user"]?["id"]?.string, "before": next]
            let older = try await admin.items("records", at: "/audit", query: query, cursor: "before")
            data["history"] = .array((data["history"]?.array ?? []) + older.map(\.json))
            data["history_next"] = nil
        }
        Terminal.result(data.jsonText)
    }
}
