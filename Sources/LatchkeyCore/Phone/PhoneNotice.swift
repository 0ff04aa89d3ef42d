import LatchkeyCoding

/// Tells a phone that one of its accounts has got a credential elsewhere.
package struct PhoneNotice: Sendable, JSONRepresentable {
    package let credentialID: String
    package let userID: String
    /// Of the device, or of a passkey that belongs to none.
    package let name: String
    package let deviceID: String?
    package let createdAt: Int64

    package init(credentialID: String, userID: String, name: String, deviceID: String?, createdAt: Int64) {
        self.credentialID = credentialID
        self.userID = userID
        self.name = name
        self.deviceID = deviceID
        self.createdAt = createdAt
    }

    package init(json: JSON.Object) throws {
        try self.init(
            credentialID: json.require("credential_id", .string), userID: json.require("user_id", .string),
            name: json.require("name", .string), deviceID: json.optional("device_id", .string),
            createdAt: json.require("created_at", .numericDate))
    }

    package var json: JSON {
        JSON.Object([
            "credential_id": credentialID, "user_id": userID, "name": name, "device_id": deviceID,
            "created_at": createdAt,
        ]).json
    }
}
