import LatchkeyCoding
import LatchkeyServer
import LatchkeyStore
import LatchkeySupport

enum AuditCommand {
    static let command = Command(
        name: "audit", summary: "Show the audit trail, newest first.",
        options: [
            Option("user", "USER", summary: "Only this user's events."),
            Option("actor", "NAME", summary: "Only what this member of staff, or this token, has done."),
            Option("client", "ID", summary: "Only this client's events."),
            Option("event", "NAME", summary: "Only events of this name."),
            Option("since", "TIME", summary: "From this ISO 8601 time, or day, on."),
            Option("until", "TIME", summary: "Up to and including this time, or day."),
            Option("limit", "N", summary: "How many to show. Default: 50"),
            Option("all", summary: "Show every one, as it arrives."), CSV.option,
        ] + AdminClient.options, run: run)

    @Sendable private static func run(_ invocation: Invocation) async throws {
        let limit = try invocation.value("limit", as: "a number above 0") { Int($0).flatMap { $0 > 0 ? $0 : nil } }
        guard limit == nil || !invocation.has("all") else { throw UsageError("give either --limit or --all") }
        let admin = try AdminClient(invocation)
        var query: Form = ["client_id": invocation.value("client")]
        for name in ["event", "actor", "since", "until"] { query[name] = invocation.value(name) }
        // An empty list would pass for "it never happened". It is no error, since the server may be of another version.
        if let event = query["event"], AuditEvent(rawValue: event) == nil {
            Terminal.note("No event is called \(event.printable(limit: 60)); docs/reference/events.md lists them.")
        }
        if let name = invocation.value("user") {
            // A deleted user has a trail still, under their ID.
            let isID = name.utf8.count == 32 && (try? [UInt8](hex: name)) != nil
            query["user_id"] = isID ? name : try await admin.userID(name)
        }
        var listing = try Listing(
            "records", for: invocation,
            csv: ["time", "event", "user_id", "username", "client_id", "address", "details", "actor"],
            headings: ["TIME", "EVENT", "ACTOR", "USER", "CLIENT", "ADDRESS", "DETAILS"]
        ) { ["time", "event", "actor", "user_id", "client_id", "address", "details"].map($0.tableCell) }
        try await listing.print(
            AdminPages(
                "records", at: "/audit", of: admin, query: query, cursor: "before",
                limit: invocation.has("all") ? .max : limit ?? 50))
    }
}
