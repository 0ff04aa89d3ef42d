import LatchkeyCoding
import LatchkeyCrypto

/// The relying party app's side of the iOS Custom URL API (Application API, 7).
///
///     open(try requester.url(for: .operation(request, channelBinding: binding)))
///     // In the app's URL handler:
///     let response = try requester.result(from: url.absoluteString, sourceApplication: source).message
public final class XCallbackRequester: Sendable {
    private struct Pending {
        let state: String
        let key: [UInt8]
        let kind: UAFCall.Kind
    }

    private static let maximumPending = 16

    private let scheme: String
    private let responders: [String]
    private let pending = Locked<[Pending]>([])

    /// `scheme` is this app's own. `responders` are the bundle IDs of the UAF clients whose answers count, since any
    /// app can claim their URL scheme (7.4).
    public init(scheme: String, responders: [String]) {
        self.scheme = scheme
        self.responders = responders
    }

    /// The URL to open. Each has a key and a state of its own, which are kept in memory until the answer comes.
    public func url(for call: UAFCall) throws -> String {
        let request = Pending(state: Random.token(), key: Random.bytes(JWEDirect.keyByteCount), kind: call.kind)
        let success = try XCallbackURL(scheme: scheme, type: call.kind.resultName ?? call.kind.rawValue).text
        if call.kind.resultName != nil { pending.withLock { $0 = $0.suffix(Self.maximumPending - 1) + [request] } }
        let fields: Form = [
            "key": request.key.base64URL, "state": request.state, "json": call.values.json.serialized.base64URL,
        ]
        // The specification writes x-success unescaped. It holds nothing that a query forbids, but for a "+".
        let start = try XCallbackURL(scheme: XCallbackURL.clientScheme, type: call.kind.rawValue).text
        return fields.appended(to: start + "?x-success=" + success.replacing("+", with: "%2B"))
    }

    /// Throws `UAFError`: the client's, or `protocolError` for an answer that is not authentic or was already read.
    public func result(from url: String, sourceApplication: String?) throws -> UAFCallResult {
        do {
            guard let sourceApplication, responders.containsSameBytes(as: sourceApplication) else {
                throw MalformedInput("the answer is not from a UAF client on the allow-list")
            }
            let reply = try XCallbackURL(parsing: url)
            let state = try reply.fields.require("state").bytes
            let jwe = try JSON.Object(parsing: [UInt8](anyBase64: reply.fields.require("json")))
            // Only an authentic answer uses the request up, so a forged one cannot displace it.
            let (kind, plaintext) = try pending.withLock { pending in
                guard let index = pending.firstIndex(where: { $0.state.bytes.isSameSecret(as: state) }),
                    reply.type == pending[index].kind.resultName,
                    let plaintext = try? JWEDirect.open(jwe, key: pending[index].key)
                else { throw MalformedInput("the answer matches no open request") }
                return (pending.remove(at: index).kind, plaintext)
            }
            return try UAFCallResult(JSON.Object(parsing: plaintext), answering: kind)
        } catch {
            throw UAFError(error)
        }
    }
}
