import LatchkeyCoding
import LatchkeyServer

enum DeviceCommands {
    static let all = [
        Command(
            name: "list", summary: "List devices.",
            options: [Option("user", "USER", summary: "Only this user's devices.")] + AdminClient.options, run: list),
        Command(
            name: "revoke", summary: "Revoke a device, and end its credentials and grants.", operands: ["ID"],
            options: [Option("user", "USER", summary: "For this user only. Others keep the device.")]
                + AdminClient.options,
            run: revoke),
    ]

    @Sendable private static func list(_ invocation: Invocation) async throws {
        let admin = try AdminClient(invocation)
        let devices = try await admin.items(
            "devices", at: "/devices", query: userFilter(invocation, admin), cursor: "after")
        let rows = devices.map { device -> [String] in
            let users = device["user_ids"]?.array?.compactMap(\.string).joined(separator: " ") ?? ""
            return ["id", "name", "client_id", "attestation"].map(device.cell)
                + [device.timeCell("last_seen_at"), device["revoked_at"] == nil ? "active" : "revoked", users]
        }
        invocation.report(
            JSON.Object(["devices": devices]),
            text: Terminal.table([["ID", "NAME", "CLIENT", "ATTESTATION", "LAST SEEN", "STATE", "USERS"]] + rows))
    }

    @Sendable private static func revoke(_ invocation: Invocation) async throws {
        let (admin, id) = (try AdminClient(invocation), invocation.operands[0])
        try await admin.call("DELETE", "/devices/" + Form.escape(id), query: userFilter(invocation, admin))
        invocation.report(JSON.Object(["id": id, "revoked": true]), text: "Revoked \(id.printable()).")
    }

    private static func userFilter(_ invocation: Invocation, _ admin: AdminClient) async throws -> Form {
        guard let name = invocation.value("user") else { return [:] }
        return ["user_id": try await admin.userID(name)]
    }
}
