import LatchkeyCoding

enum ClientCommands {
    static let group = Command(
        name: "client", summary: "See and reload the clients of a running server.",
        subcommands: [
            Command(
                name: "list", summary: "Show the clients, with the origins and facets that are derived for each.",
                options: AdminClient.options, run: list),
            Command(
                name: "reload", summary: "Have the server read the clients in its settings file again.",
                options: AdminClient.options, run: reload),
        ])

    @Sendable static func list(_ invocation: Invocation) async throws {
        let reply = try await AdminClient(invocation).call("GET", "/clients")
        var server = reply
        server["clients"] = nil
        server["reload_error"] = nil
        server["loaded_at"] = reply.timeCell("loaded_at").json
        let tables = try ([server] + reply.require("clients", .list(of: .object))).map { object in
            let rows = object.members.flatMap { name, value in
                (value.array ?? [value]).enumerated().map { [$0 == 0 ? name : "", $1.string ?? $1.jsonText] }
            }
            return Terminal.table(rows)
        }
        if let failure = reply["reload_error"]?.object {
            let reason = failure.cell("reason").printable(limit: 2000)
            Terminal.note("The reload of \(failure.timeCell("at")) failed: \(reason)")
        }
        invocation.report(reply, text: tables.joined(separator: "\n\n"))
    }

    @Sendable private static func reload(_ invocation: Invocation) async throws {
        let reply = try await AdminClient(invocation).call("POST", "/clients/reload")
        let headings = [("added", "Added"), ("removed", "Removed"), ("needs_restart", "Needs a restart")]
        let changes = try headings.compactMap { name, heading -> String? in
            let names = try reply.require(name, .strings)
            return names.isEmpty ? nil : "\(heading): " + names.joined(separator: ", ").printable(limit: 2000)
        }
        invocation.report(reply, text: (["The clients have been reloaded."] + changes).joined(separator: "\n"))
    }
}
