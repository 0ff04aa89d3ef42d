import LatchkeyCoding

/// What the server holds about a phone.
package struct PhoneRecord: Sendable, JSONRepresentable {
    package let deviceID: String
    package let name: String
    package let reportedID: String?
    /// Nil when the server has no push address for it, as after the push service called one dead.
    package let pushService: String?
    package let accounts: [PhoneAccount]

    package init(deviceID: String, name: String, reportedID: String?, pushService: String?, accounts: [PhoneAccount]) {
        self.deviceID = deviceID
        self.name = name
        self.reportedID = reportedID
        self.pushService = pushService
        self.accounts = accounts
    }

    package init(json: JSON.Object) throws {
        try self.init(
            deviceID: json.require("device_id", .string), name: json.require("name", .string),
            reportedID: json.optional("reported_id", .string), pushService: json.optional("push_service", .string),
            accounts: json.require("accounts", .list(of: .object)).map(PhoneAccount.init(json:)))
    }

    package var json: JSON {
        JSON.Object([
            "device_id": deviceID, "name": name, "reported_id": reportedID, "push_service": pushService,
            "accounts": accounts,
        ]).json
    }
}
