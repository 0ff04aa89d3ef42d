import LatchkeyCoding
import LatchkeyServer

enum OperatorCommands {
    static let all = [
        AuditCommand.command,
        Command(
            name: "groups", summary: "List the groups, and count their members.", options: AdminClient.options,
            run: groups),
        Command(
            name: "clients", summary: "The same as client list.", options: AdminClient.options, run: ClientCommands.list
        ),
        Command(
            name: "stats", summary: "Count sign-ins by day, failures by reason and devices by platform.",
            options: [Option("days", "N", summary: "From 1 to 90. Default: 30")] + AdminClient.options, run: statistics),
        Command(
            name: "rotate-keys", summary: "Publish new signing keys, which take over ten minutes later.",
            options: [
                Option("immediately", summary: "For leaked keys: switch now, and void the access and ID tokens in use.")
            ] + AdminClient.options,
            run: rotateKeys),
    ]

    @Sendable private static func groups(_ invocation: Invocation) async throws {
        var listing = try Listing("groups", for: invocation, headings: ["GROUP", "MEMBERS"]) {
            [$0.cell("name"), $0.cell("members") + ($0["capped"] == nil ? "" : "+")]
        }
        try await listing.print(
            AdminPages("groups", at: "/groups", of: AdminClient(invocation), query: [:], cursor: "after"))
    }

    @Sendable private static func statistics(_ invocation: Invocation) async throws {
        let days = try invocation.value("days", as: "from 1 to 90") {
            Int($0).flatMap { (1...90).contains($0) ? $0 : nil }
        }
        let reply = try await AdminClient(invocation).call("GET", "/statistics", query: ["days": days.map(String.init)])
        let list = { (name: String) in try reply.require(name, .list(of: .object)) }
        let byDay = try list("days").map {
            [String($0.timeCell("start").prefix(10)), $0.cell("succeeded"), $0.cell("failed")]
        }
        let byReason = try list("failures").map { [$0.cell("reason"), $0.cell("count")] }
        let byPlatform = try list("devices").map { [$0.cell("platform"), $0.cell("count")] }
        let tables: [[[String]]] = [
            [["USERS"], [reply.cell("users")]], [["DAY (UTC)", "SIGN-INS", "FAILURES"]] + byDay,
            [["REASON", "FAILURES"]] + byReason, [["PLATFORM", "DEVICES"]] + byPlatform,
        ]
        let capped = try reply.require("capped", .strings)
        if !capped.isEmpty {
            Terminal.note("Counting stopped at its limit for: " + capped.joined(separator: ", ").printable())
        }
        invocation.report(reply, text: tables.map(Terminal.table).joined(separator: "\n\n"))
    }

    @Sendable private static func rotateKeys(_ invocation: Invocation) async throws {
        let reply = try await AdminClient(invocation).call(
            "POST", "/keys/rotate", body: JSON.Object(["immediately": invocation.has("immediately")]))
        invocation.report(reply, text: "The new keys are published, and sign from \(reply.timeCell("signs_from")).")
    }
}
