import LatchkeyCoding

/// The reply to `GET /phone`.
package struct PhoneService: Sendable, JSONRepresentable {
    package static let path = "/phone"

    package let name: String
    /// A link from any other origin is another service's.
    package let linkOrigin: String
    package let nonce: String

    package init(name: String, linkOrigin: String, nonce: String) {
        self.name = name
        self.linkOrigin = linkOrigin
        self.nonce = nonce
    }

    package init(json: JSON.Object) throws {
        try self.init(
            name: json.require("service_name", .string), linkOrigin: json.require("link_origin", .string),
            nonce: json.require("nonce", .string))
    }

    package var json: JSON { JSON.Object(["service_name": name, "link_origin": linkOrigin, "nonce": nonce]).json }
}
