import LatchkeyCoding
import LatchkeyCore

/// The native side of the DOM API, `navigator.fido.uaf` (Application API, 5), for a web view.
///
/// Inject `script` at the start of each document. It posts strings to the message handler `handlerName`. Give each to
/// `handle`, with what the web view knows of the frame that sent it.
public struct UAFWebBridge: Sendable {
    /// What the web view knows of a frame. Nothing in it may come from the page.
    public struct Frame: Sendable {
        /// The frame's security origin.
        public let origin: String
        /// The origin of the page that the user sees.
        public let topOrigin: String
        /// False when the page has mixed content, as `WKWebView.hasOnlySecureContent` tells.
        public let hasOnlySecureContent: Bool
        /// For the connection over which the page came, where the web view tells.
        public var channelBinding = UAFChannelBinding()

        public init(origin: String, topOrigin: String, hasOnlySecureContent: Bool) {
            self.origin = origin
            self.topOrigin = topOrigin
            self.hasOnlySecureContent = hasOnlySecureContent
        }
    }

    /// The script looks for it under `webkit.messageHandlers`, and then on `window`.
    public static let handlerName = "latchkeyUAF"
    /// The JavaScript that defines `navigator.fido.uaf`.
    public static let script = String(decoding: PackageResources.fido_uaf_js, as: UTF8.self)

    private let client: UAFClient

    public init(client: UAFClient) {
        self.client = client
    }

    /// Runs one call of the page. `evaluate` must run the JavaScript that it is given in that same frame.
    ///
    /// If the frame has navigated meanwhile, the new document must not get the answer: cancel the task, and drop it.
    public func handle(_ posted: String, from frame: Frame, evaluate: @escaping @Sendable (String) async -> Void) async
    {
        guard posted.utf8.count <= 4 * JSON.maximumUAFByteCount, let json = try? JSON.Object(parsing: posted.utf8),
            let id = try? json.require("id", .characters(1...64)),
            let kind = json["type"]?.string.flatMap(UAFCall.Kind.init)
        else { return }
        @Sendable func deliver(_ values: JSON.Object) async {
            guard !Task.isCancelled else { return }
            let origin = (try? URI(frame.origin))?.origin ?? frame.origin
            // The origin is tested inside the page as well, in case a navigation is still on its way to the host.
            let answer = values.merging(JSON.Object(["id": id])).jsonText
            await evaluate("if (location.origin === \(origin.jsonText)) __latchkeyUAFAnswer(\(answer.jsonText));")
        }
        var client = client
        client.prompts.willWaitForUser = { [appPrompt = client.prompts.willWaitForUser] in
            await deliver(JSON.Object(errorCode: .waitUserAction))
            await appPrompt()
        }
        let values = JSON.Object([
            "message": json["message"], "responseCode": json["responseCode"],
            "channelBindings": frame.channelBinding.jsonText,
        ])
        do {
            let caller = try Self.caller(in: frame)
            await deliver(client.answer(UAFCall(kind: kind, values: values)) { _ in caller })
        } catch {
            await deliver(JSON.Object(errorCode: UAFError(error).code))
        }
    }

    private static func caller(in frame: Frame) throws -> UAFCaller {
        // 5.7.1
        guard frame.hasOnlySecureContent else { throw UAFError(.insecureTransport, "the page has mixed content") }
        let (caller, top) = try (UAFCaller(webOrigin: frame.origin), UAFCaller(webOrigin: frame.topOrigin))
        // The user would take the prompt for one of the page that they see.
        guard caller.facets == top.facets else { throw UAFError(.untrustedFacetID, "the frame is of another origin") }
        return caller
    }
}
