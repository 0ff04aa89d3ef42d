import LatchkeyCoding

/// The relying party app's side of the Android Intent API (Application API, 6).
///
/// The first client that answers is pinned, and every later Intent names it (6.1.4).
public final class IntentRequester: Sendable {
    private let responders: [String]
    private let pinned: Locked<String?>

    /// `responders` are the packages whose answers count (6.4).
    ///
    /// An answer names its own sender, so the list holds against a hostile app only from the second Intent on. To have
    /// it hold from the first, and always for the AIDL service, pass a `component` found through `PackageManager`.
    public init(responders: [String], component: String? = nil) {
        self.responders = responders
        pinned = Locked(component)
    }

    /// The Intent to start, with `UAFIntent.action` and `UAFIntent.mediaType`.
    public func intent(for call: UAFCall) -> UAFIntent {
        var intent = UAFIntent(type: call.kind.rawValue, values: call.values)
        intent.component = pinned.withLock { $0 }
        return intent
    }

    /// Reads what `onActivityResult` or the listener got. `intent` is nil when the user backed out.
    ///
    /// Throws `UAFError`: the client's, or `protocolError` for an answer of the wrong type or sender.
    public func result(from intent: UAFIntent?, answering call: UAFCall) throws -> UAFCallResult {
        guard let intent else { throw UAFError(.userCancelled, "the UAF client gave no answer") }
        do {
            guard let type = call.kind.resultName, intent.strings[UAFIntent.typeExtra] == type else {
                throw MalformedInput("the answer is of another type than the call")
            }
            try pin(intent.strings["componentName"] ?? "")
            return try UAFCallResult(intent.values, answering: call.kind)
        } catch {
            throw UAFError(error)
        }
    }

    private func pin(_ component: String) throws {
        let sender = Self.parts(of: component)
        try pinned.withLock { pinned in
            guard sender.count == 2, responders.containsSameBytes(as: sender[0]),
                Self.parts(of: pinned ?? component).map(\.bytes) == sender.map(\.bytes)
            else { throw MalformedInput("the answer is not from the pinned UAF client, or one on the allow-list") }
            pinned = component
        }
    }

    /// The package and the class. A class that starts with a dot is short for one inside the package.
    private static func parts(of component: String) -> [String] {
        let parts = component.split(atByte: "/")
        return parts.count == 2 && parts[1].hasPrefix(".") ? [parts[0], parts[0] + parts[1]] : parts
    }
}
