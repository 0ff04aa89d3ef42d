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
        let parts = target.split(atByte: "?", limit: 1, keepingEmpty: true)
        self.method = method
        path = parts.first ?? ""
        query = parts.dropFirst().first ?? ""
        self.headers = headers
        self.body = body
        self.peerAddress = peerAddress
    }
}

/// All that an HTTP engine knows of the server that it runs.
package protocol RequestHandler: Sendable {
    func respond(to request: IncomingRequest) async -> HTTPResponse
}
