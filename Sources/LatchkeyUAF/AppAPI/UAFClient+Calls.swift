import LatchkeyCoding
import LatchkeyCore

extension UAFClient {
    /// The one dispatcher behind all the app APIs. It gives the values of the result, with any failure as `errorCode`.
    ///
    /// `identify` turns the call's `origin`, or its absence, into the caller, by the rules of the platform.
    func answer(_ call: UAFCall, identify: (_ origin: String?) throws -> UAFCaller) async -> JSON.Object {
        do {
            let values = try await run(call) { try identify(call.values.optional("origin", .string)) }
            return JSON.Object(errorCode: .noError).merging(values)
        } catch {
            return JSON.Object(errorCode: UAFError(error).code)
        }
    }

    private func run(_ call: UAFCall, from caller: () throws -> UAFCaller) async throws -> JSON.Object {
        func message() throws -> UAFMessage { try UAFMessage(jsonText: call.values.require("message", .string)) }
        switch call.kind {
        case .discover:
            _ = try caller()
            return try await JSON.Object(["discoveryData": discover().jsonText])
        case .checkPolicy:
            try await checkPolicy(message(), from: caller())
        case .operation:
            let binding = try JSON.Object(parsing: call.values.require("channelBindings", .string).utf8)
            let response = try await processUAFOperation(
                message(), from: caller(), channelBinding: UAFChannelBinding(json: binding))
            return JSON.Object(["message": response.jsonText])
        case .completionStatus:
            // Android sends it without naming the caller. Holding the response is proof enough.
            try await notifyUAFResult(call.values.require("responseCode", .uafStatus), for: message())
        }
        return JSON.Object()
    }
}

extension JSON.Object {
    init(errorCode: UAFError.Code) {
        self.init(["errorCode": Int(errorCode.rawValue)])
    }
}
