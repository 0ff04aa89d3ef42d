import LatchkeyCoding

/// The content of an Android Intent of the UAF API (Application API, 6.2), for an Activity to copy in and out.
public struct UAFIntent: Sendable, Equatable {
    /// The action of every Intent that an Activity gets.
    public static let action = "org.fidoalliance.intent.FIDO_OPERATION"
    /// The action under which the AIDL service is found (6.3).
    public static let serviceAction = "org.fidoalliance.aidl.FIDO_OPERATION"
    /// For `setType`.
    public static let mediaType = "application/fido.uaf_client+json"
    /// The permission that a caller needs to name a web origin.
    public static let browserPermission = "org.fidoalliance.uaf.permissions.ACT_AS_WEB_BROWSER"

    static let typeExtra = "UAFIntentType"

    /// The extras of type `String`.
    public var strings: [String: String]
    /// The extras of type `short`: `errorCode` and `responseCode`.
    public var shorts: [String: Int16]
    /// For `setComponent`, in its flattened form. Nil leaves the Intent implicit.
    public var component: String?

    public init(strings: [String: String] = [:], shorts: [String: Int16] = [:]) {
        self.strings = strings
        self.shorts = shorts
    }

    init(type: String, values: JSON.Object) {
        self.init(strings: [Self.typeExtra: type])
        for (name, value) in values.members {
            strings[name] = value.string
            shorts[name] = value.integer.map { Int16(clamping: $0) }
        }
    }

    /// For `setResult`: `RESULT_OK`, or after an error `RESULT_CANCELED` (6.2.6).
    public var resultCode: Int32 { shorts["errorCode"] == 0 ? -1 : 0 }

    var values: JSON.Object {
        var values = JSON.Object()
        for name in ["discoveryData", "message", "origin", "channelBindings"] { values[name] = strings[name]?.json }
        for name in ["errorCode", "responseCode"] { values[name] = shorts[name].map { Int($0).json } }
        return values
    }
}
