import LatchkeyCoding
import LatchkeyCrypto

/// The UAF client's side of the iOS Custom URL API (Application API, 7), for an app that owns `FidoUAFClient1:`.
///
///     if let reply = try await responder.reply(to: url.absoluteString, sourceApplication: source) { open(reply) }
public struct XCallbackResponder: Sendable {
    private let client: UAFClient
    private let browsers: [String]

    /// `browsers` are the bundle IDs that may name a web origin as the caller. iOS has no permission for that, and an
    /// app that may do it can use the keys of any site.
    public init(client: UAFClient, browsers: [String] = []) {
        self.client = client
        self.browsers = browsers
    }

    /// The URL to open in answer, or nil for a completion status, which has no answer.
    ///
    /// Without a `sourceApplication` the caller is unknown, and is answered `untrustedFacetID`. Throws `UAFError` only
    /// for a URL so broken that no answer can be addressed or encrypted.
    public func reply(to url: String, sourceApplication: String?) async throws -> String? {
        try await UAFError.catching {
            let request = try XCallbackURL(parsing: url)
            guard request.scheme.asciiLowercased == XCallbackURL.clientScheme.asciiLowercased,
                let kind = UAFCall.Kind(rawValue: request.type)
            else { throw MalformedInput("the URL is not a request to a UAF client") }
            guard let resultName = kind.resultName else {
                if sourceApplication != nil { _ = await answer(kind, request.fields, from: sourceApplication) }
                return nil
            }
            var reply = try XCallbackURL(parsing: request.fields.require("x-success"))
            let key = try [UInt8](anyBase64: request.fields.require("key"))
            guard reply.type == resultName, key.count == JWEDirect.keyByteCount else {
                throw MalformedInput("x-success must end in \(resultName), and the key must have 32 bytes")
            }
            reply.fields["state"] = try request.fields.require("state")
            let values = await answer(kind, request.fields, from: sourceApplication)
            reply.fields["json"] = try JWEDirect.seal(values.json.serialized, key: key).json.serialized.base64URL
            return reply.text
        }
    }

    private func answer(_ kind: UAFCall.Kind, _ fields: Form, from source: String?) async -> JSON.Object {
        guard let values = try? JSON.Object(parsing: fields["json"].map([UInt8].init(anyBase64:)) ?? "{}".bytes) else {
            return JSON.Object(errorCode: .protocolError)
        }
        return await client.answer(UAFCall(kind: kind, values: values)) { origin in
            guard let source, !source.isEmpty, origin == nil || browsers.containsSameBytes(as: source) else {
                throw UAFError(.untrustedFacetID, "the caller is unknown, or may not act as a web browser")
            }
            return try origin.map(UAFCaller.init(webOrigin:)) ?? UAFCaller(.iOS(bundleID: source))
        }
    }
}
