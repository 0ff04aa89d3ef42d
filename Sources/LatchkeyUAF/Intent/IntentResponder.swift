import LatchkeyCoding

/// The UAF client's side of the Android Intent API (Application API, 6). An Activity and an AIDL service both use it.
public struct IntentResponder: Sendable {
    /// What Android says of the calling app: found from `getCallingActivity()`, or in a service from
    /// `Binder.getCallingUid()`. Never take it from the Intent.
    public struct CallingApp: Sendable {
        let signingCertificate: [UInt8]
        let mayActAsBrowser: Bool

        /// `signingCertificate` is DER. `permissions` are those that the app has been granted.
        public init(signingCertificate: [UInt8], permissions: [String] = []) {
            self.signingCertificate = signingCertificate
            mayActAsBrowser = permissions.containsSameBytes(as: UAFIntent.browserPermission)
        }
    }

    private let client: UAFClient
    private let componentName: String

    /// `componentName` is this Activity's or service's own, flattened.
    public init(client: UAFClient, componentName: String) {
        self.client = client
        self.componentName = componentName
    }

    /// The Intent for `setResult` or `IUAFResponseListener.onResult`. Nil for a completion status, which has no answer.
    ///
    /// `app` is nil when the caller did not use `startActivityForResult`, and is unknown. Only a completion status is
    /// taken from such a caller: holding the response is its proof.
    public func result(for intent: UAFIntent, from app: CallingApp?) async -> UAFIntent? {
        guard let kind = intent.strings[UAFIntent.typeExtra].flatMap(UAFCall.Kind.init) else {
            return result(of: .operation, JSON.Object(errorCode: .protocolError))
        }
        let values = await client.answer(UAFCall(kind: kind, values: intent.values)) { origin in
            // 6.1.2
            guard let app, !app.signingCertificate.isEmpty, origin == nil || app.mayActAsBrowser else {
                throw UAFError(.untrustedFacetID, "the caller is unknown, or may not act as a web browser")
            }
            return try origin.map(UAFCaller.init(webOrigin:))
                ?? UAFCaller(androidSigningCertificate: app.signingCertificate)
        }
        return result(of: kind, values)
    }

    private func result(of kind: UAFCall.Kind, _ values: JSON.Object) -> UAFIntent? {
        kind.resultName.map {
            UAFIntent(type: $0, values: values.merging(JSON.Object(["componentName": componentName])))
        }
    }
}
