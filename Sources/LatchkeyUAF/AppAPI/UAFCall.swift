import LatchkeyCoding
import LatchkeyCore

/// A call from an app to a UAF client in another app. Android and iOS carry the same four (Application API, 6 and 7).
public struct UAFCall: Sendable {
    enum Kind: String, Sendable {
        case discover = "DISCOVER"
        case checkPolicy = "CHECK_POLICY"
        case operation = "UAF_OPERATION"
        case completionStatus = "UAF_OPERATION_COMPLETION_STATUS"

        /// A completion status is not answered.
        var resultName: String? { self == .completionStatus ? nil : rawValue + "_RESULT" }
    }

    let kind: Kind
    /// The Intent's extras, or the members of the URL's JSON.
    let values: JSON.Object

    public static let discover = UAFCall(kind: .discover, values: JSON.Object())

    /// Only a web browser sets `origin`.
    public static func checkPolicy(_ message: UAFMessage, origin: String? = nil) -> UAFCall {
        UAFCall(kind: .checkPolicy, values: JSON.Object(["message": message.jsonText, "origin": origin]))
    }

    /// Only a web browser sets `origin`.
    public static func operation(_ message: UAFMessage, channelBinding: UAFChannelBinding, origin: String? = nil)
        -> UAFCall
    {
        let values = JSON.Object([
            "message": message.jsonText, "origin": origin, "channelBindings": channelBinding.jsonText,
        ])
        return UAFCall(kind: .operation, values: values)
    }

    /// Tells the client how the server took its response.
    public static func completionStatus(_ status: UAFStatus, for response: UAFMessage) -> UAFCall {
        UAFCall(
            kind: .completionStatus,
            values: JSON.Object(["message": response.jsonText, "responseCode": status.rawValue]))
    }
}

/// The answer to a call that succeeded.
public struct UAFCallResult: Sendable {
    /// The answer to `discover`.
    public private(set) var discovery: UAFDiscovery?
    /// The answer to `operation`, for the server. A deregistration has none.
    public private(set) var message: UAFMessage?

    /// Throws the `UAFError` that the client reported.
    init(_ values: JSON.Object, answering kind: UAFCall.Kind) throws {
        guard let code = Int16(exactly: try values.require("errorCode", .integer)) else {
            throw MalformedInput("\"errorCode\" is out of range")
        }
        guard code == 0 else { throw UAFError(UAFError.Code(rawValue: code), "the UAF client reported error \(code)") }
        if kind == .discover {
            discovery = try UAFDiscovery(json: JSON.Object(parsing: values.require("discoveryData", .string).utf8))
        } else if kind == .operation, let text = try values.optional("message", .string) {
            let message = try UAFMessage(jsonText: text)
            self.message = message.uafProtocolMessage.isEmpty ? nil : message
        }
    }
}
