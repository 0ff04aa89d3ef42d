import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeySupport

/// A request, with what the server has worked out about it.
struct Request: Sendable {
    private let incoming: IncomingRequest
    /// The client's address, taken from a trusted proxy's word where there is one.
    let address: String
    /// All that the rules get to know of it.
    var context: ActionContext
    /// The path's variable segments by name, unescaped.
    var pathValues: [String: String] = [:]
    /// The DER certificates that this node may have shown on the connection: the current one, then those from before a
    /// reload, which open connections still use. Empty when the node does not serve TLS itself.
    var serverCertificates: [[UInt8]] = []

    init(_ incoming: IncomingRequest, trustedProxies: [AddressRange], limits: RateLimits? = nil, now: Int64) {
        self.incoming = incoming
        address = IPAddress.client(
            peer: incoming.peerAddress, forwardedFor: incoming.headers["X-Forwarded-For"], trusting: trustedProxies)
        context = ActionContext(now: now, address: address, limits: limits)
    }

    var now: Int64 { context.now }
    var method: String { incoming.method }
    var path: String { incoming.path }
    var headers: HTTPHeaders { incoming.headers }
    var body: [UInt8] { incoming.body }

    subscript(pathValue name: String) -> String { pathValues[name] ?? "" }

    func query() throws -> Form {
        try Form(parsing: incoming.query.utf8, repeatable: ["resource"])
    }

    func form() throws -> Form {
        guard headers.mediaType == Form.mediaType else { throw MalformedInput("the body must be \(Form.mediaType)") }
        return try Form(parsing: body, repeatable: ["resource"])
    }

    /// The form of a POST, or else the query.
    func parameters() throws -> Form {
        try method == "POST" ? form() : query()
    }

    /// An empty body counts as an empty object.
    func json() throws -> JSON.Object {
        guard !body.isEmpty else { return JSON.Object() }
        guard headers.mediaType == "application/json" else { throw MalformedInput("the body must be application/json") }
        return try JSON(parsing: body).requireObject("the body")
    }

    /// The query's `confirm=last`, which allows an account's last credential to go.
    func confirmsLastCredential() throws -> Bool { try query()["confirm"] == "last" }

    /// Nil also when the cookie comes twice, since the second was planted by someone.
    func cookie(_ name: String) -> String? {
        let values = headers.all("Cookie").flatMap { $0.split(atByte: ";") }
            .map { $0.trimmed.split(atByte: "=", limit: 1, keepingEmpty: true) }
            .filter { $0.count == 2 && !$0[1].isEmpty && $0[0].isSameBytes(as: name) }
        return values.count == 1 ? values[0][1] : nil
    }
}
