import LatchkeyCoding

/// A request as a server receives it.
package struct IncomingRequest: Sendable {
    package var method: String
    /// Still percent-encoded.
    package var path: String
    package var query: String
    package var headers: HTTPHeaders
    package var body: [UInt8]
    /// The address of the other end of the connection, without its port.
    package var peerAddress: String

    package init(method: String, target: String, headers: HTTPHeaders, body: [UInt8], peerAddress: String) {
        let parts = Self.ascii(target).cut(atByte: "?")
        self.method = Self.ascii(method)
        path = parts.before
        query = parts.after ?? ""
        self.headers =
            headers.fields.allSatisfy { $0.name.isASCII && $0.value.isASCII }
            ? headers : headers.fields.reduce(into: [:]) { $0.append(Self.ascii($1.name), Self.ascii($1.value)) }
        self.body = body
        self.peerAddress = peerAddress
    }

    /// Percent-encodes whatever is not ASCII, so that these fields compare as bytes do, and as fast.
    private static func ascii(_ text: String) -> String {
        guard !text.isASCII else { return text }
        return String(decoding: text.utf8.flatMap { $0 < 0x80 ? [$0] : ("%" + [$0].hex).bytes }, as: UTF8.self)
    }
}

/// All that an HTTP engine knows of the server that it runs. No call may block.
package protocol RequestHandler: Sendable {
    /// Names the network that a new connection counts under. Nil when it is to be closed before any handshake.
    func accept(peerAddress: String, usesTLS: Bool) -> String?

    /// Takes a request whose headers have come. `head` has no body, and `bodyBytes` is 0 unless a length was announced.
    func begin(_ head: IncomingRequest, bodyBytes: Int) -> any RequestInProgress

    func reached(_ limit: ConnectionLimit, peerAddress: String)
}

/// The limits that an engine enforces by itself.
package enum ConnectionLimit: Sendable {
    case connections
    case requestTime
    /// The request line and headers are too large, or are not HTTP.
    case headers
}

/// One request, from its headers to its reply.
package protocol RequestInProgress: Sendable {
    /// Whether its answer may be held back until something happens.
    var mayWait: Bool { get }

    /// Ends a request that its headers were enough to refuse, and gives the reply. Nil for any other, which goes on.
    func refuseUnread() -> HTTPResponse?

    /// False when the rest is not worth reading, even so that its sender sees the refusal.
    @discardableResult
    func receive(_ chunk: UnsafeRawBufferPointer) -> Bool

    /// Call it once the body is whole. Cancelling the task ends any waiting, and `deliver` is still called.
    func answer(_ deliver: @escaping @Sendable (HTTPResponse) -> Void) -> Task<Void, Never>
}
