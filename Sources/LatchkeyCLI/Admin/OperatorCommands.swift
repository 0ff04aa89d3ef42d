import LatchkeyServer

enum OperatorCommands {
    static let all = [
        Command(
            name: "audit", summary: "Show the audit trail, newest first.",
            options: [
                Option("user", "USER", summary: "Only this user's events."),
                Option("event", "NAME", summary: "Only events of this name."),
                Option("limit", "N", summary: "How many to show. Default: 50"),
            ] + AdminClient.options, run: audit),
        Command(
            name: "rotate-keys", summary: "Publish new signing keys, which take over ten minutes later.",
            options: [
                Option("immediately", summary: "For leaked keys: switch now, and void the access and ID tokens in use.")
            ] + AdminClient.options,
            run: rotateKeys),
    ]

    @Sendable private static func audit(_ invocation: Invocation) async throws {
        let limit =
            try invocation.value("limit", as: "a number above 0") { Int($0).flatMap { $0 > 0 ? $0 : nil } } ?? 50
        let admin = try AdminClient(invocation)
        var query: Form = ["event": invocation.value("event")]
        if let name = invocation.value("user") {
            // A deleted user has a trail still, under their ID.
            let isID = name.utf8.count == 32 && (try? [UInt8](hex: name)) != nil
            query["user_id"] = isID ? name : try await admin.userID(name)
        }
        let records = try await admin.items("records", at: "/audit", query: query, cursor: "before", limit: limit)
        let rows = records.map { record in
            [record.timeCell("time")] + ["event", "user_id", "client_id", "address", "details"].map(record.cell)
        }
        invocation.report(
            JSON.Object(["records": records]),
            text: Terminal.table([["TIME", "EVENT", "USER", "CLIENT", "ADDRESS", "DETAILS"]] + rows))
    }

    @Sendable private static func rotateKeys(_ invocation: Invocation) async throws {
        let reply = try await AdminClient(invocation).call(
            "POST", "/keys/rotate", body: JSON.Object(["immediately": invocation.has("immediately")]))
        invocation.report(reply, text: "The new keys are published, and sign from \(reply.timeCell("signs_from")).")
    }
}
