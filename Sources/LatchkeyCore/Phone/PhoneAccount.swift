import LatchkeyCoding

/// An account as a phone sees it.
package struct PhoneAccount: Sendable, JSONRepresentable {
    package struct Key: Sendable, Hashable, JSONRepresentable {
        package let aaid: String
        package let keyID: [UInt8]

        package init(aaid: String, keyID: [UInt8]) {
            self.aaid = aaid
            self.keyID = keyID
        }

        package var json: JSON { JSON.Object(["aaid": aaid, "key_id": keyID.base64URL]).json }
    }

    package let userID: String
    package let username: String
    /// The UAF keys that the server holds for this account on this device.
    package let keys: [Key]

    package init(userID: String, username: String, keys: [Key]) {
        self.userID = userID
        self.username = username
        self.keys = keys
    }

    package init(json: JSON.Object) throws {
        let keys = try json.require("keys", .list(of: .object)).map {
            try Key(aaid: $0.require("aaid", .string), keyID: $0.require("key_id", .bytes))
        }
        try self.init(userID: json.require("user_id", .string), username: json.require("username", .string), keys: keys)
    }

    package var json: JSON { JSON.Object(["user_id": userID, "username": username, "keys": keys]).json }
}
