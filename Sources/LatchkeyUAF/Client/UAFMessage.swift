import LatchkeyCoding

/// A UAF request or response on its way between a server and a client (Application API, 4.1).
public struct UAFMessage: Sendable, Equatable {
    /// Pass it on unchanged. It is empty in the answer to a deregistration.
    public let uafProtocolMessage: String
    /// Whatever the app and a client of another vendor have agreed on.
    public let additionalData: JSON.Object?

    public init(_ uafProtocolMessage: String, additionalData: JSON.Object? = nil) {
        self.uafProtocolMessage = uafProtocolMessage
        self.additionalData = additionalData
    }
}

extension UAFMessage: JSONRepresentable {
    /// Reads the string in which the app APIs carry a message.
    init(jsonText text: String) throws {
        guard text.utf8.count <= 2 * JSON.maximumUAFByteCount else { throw MalformedInput("the message is too large") }
        let json = try JSON.Object(parsing: text.utf8)
        try self.init(
            json.require("uafProtocolMessage", .string), additionalData: json.optional("additionalData", .object))
    }

    package var json: JSON {
        JSON.Object(["uafProtocolMessage": uafProtocolMessage, "additionalData": additionalData]).json
    }
}
