import LatchkeyCoding

/// The media types of the HTTPS Transport Interoperability Profile (Application API, 8.3), and of the facet list.
package enum UAFMediaType {
    package static let message = "application/fido+uaf"
    package static let messageContentType = message + "; charset=utf-8"
    package static let trustedFacets = "application/fido.trusted-apps+json"
}

/// A server's answer when asked for a request (`ReturnUAFRequest`).
package struct UAFReturnedRequest: Sendable {
    package let status: UAFStatus
    /// The protocol message, to be given to a client unchanged. Nil after a refusal.
    package let request: String?
    /// It can differ from the one asked for.
    package let operation: UAFOperation?
    /// How long the server will take an answer, if it says.
    package let lifetimeMillis: Int64?
    /// Why no request was given. The profile lacks this member, and Latchkey's server adds it.
    package let reason: String?

    package init(
        status: UAFStatus, request: String? = nil, operation: UAFOperation? = nil, lifetimeMillis: Int64? = nil,
        reason: String? = nil
    ) {
        self.status = status
        self.request = request
        self.operation = operation
        self.lifetimeMillis = lifetimeMillis
        self.reason = reason
    }
}

extension UAFReturnedRequest: JSONRepresentable {
    package init(json: JSON.Object) throws {
        try self.init(
            status: json.require("statusCode", .uafStatus), request: json.optional("uafRequest", .string),
            operation: json.optional("op", .uafOperation), lifetimeMillis: json.optional("lifetimeMillis", .integer),
            reason: json.optional("description", .string))
    }

    package var json: JSON {
        JSON.Object([
            "statusCode": status.rawValue, "uafRequest": request, "op": operation?.rawValue,
            "lifetimeMillis": lifetimeMillis, "description": reason,
        ]).json
    }
}

/// A server's verdict on a response (`ServerResponse`).
public struct UAFServerResponse: Sendable {
    /// A token that the operation earned.
    public struct Token: Sendable, CustomStringConvertible {
        /// Such as `OAUTH2` or `OPENID_CONNECT`.
        public let type: String
        public let value: String

        package init(type: String, value: String) {
            self.type = type
            self.value = value
        }

        /// Leaves out the value, which is a secret.
        public var description: String { "\(type) token" }
    }

    public let status: UAFStatus
    /// The profile's `description`.
    public package(set) var reason: String?
    public package(set) var additionalTokens: [Token] = []
    /// Where a web page should go next, by POST if there is `postData`.
    public package(set) var location: String?
    /// The form to post to `location`.
    public package(set) var postData: String?
    /// A request to try again with, or a deregistration.
    public package(set) var newRequest: String?

    package init(status: UAFStatus, reason: String? = nil) {
        self.status = status
        self.reason = reason
    }
}

extension UAFServerResponse: JSONRepresentable {
    package init(json: JSON.Object) throws {
        try self.init(status: json.require("statusCode", .uafStatus), reason: json.optional("description", .string))
        additionalTokens = try (json.optional("additionalTokens", .list(of: .object)) ?? []).map {
            try Token(type: $0.require("type", .string), value: $0.require("value", .string))
        }
        location = try json.optional("location", .string)
        postData = try json.optional("postData", .string)
        newRequest = try json.optional("newUAFRequest", .string)
    }

    package var json: JSON {
        let tokens = additionalTokens.map { JSON.Object(["type": $0.type, "value": $0.value]) }
        return JSON.Object([
            "statusCode": status.rawValue, "description": reason, "additionalTokens": tokens.unlessEmpty,
            "location": location, "postData": postData, "newUAFRequest": newRequest,
        ]).json
    }
}

extension JSON.Shape<UAFStatus> {
    package static var uafStatus: Self {
        Self("a UAF status code") { JSON.Shape<UInt16>.unsignedNumber.read($0).map { UAFStatus(rawValue: Int($0)) } }
    }
}
