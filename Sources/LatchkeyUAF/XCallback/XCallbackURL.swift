import LatchkeyCoding

/// `scheme://x-callback-url/TYPE?fields`, the form of both a request and its reply (Application API, 7.1.1).
struct XCallbackURL {
    static let clientScheme = "FidoUAFClient1"
    private static let middle = "://x-callback-url/"

    let scheme: String
    let type: String
    var fields: Form = [:]

    init(scheme: String, type: String, fields: Form = [:]) throws {
        let parsed = try? URI(scheme + ":")
        // A reply is opened by the system, so it must not be steered to a web server.
        guard parsed?.scheme == scheme, !["http", "https"].contains(scheme.asciiLowercased) else {
            throw MalformedInput("the URL's scheme is not the custom scheme of an app")
        }
        self.scheme = scheme
        self.type = type
        self.fields = fields
    }

    /// It is split by hand, since a message with images is longer than `URI` allows.
    init(parsing text: String) throws {
        guard text.utf8.count <= 4 * JSON.maximumUAFByteCount, text.utf8.allSatisfy({ $0 < 0x80 }),
            let middle = text.firstRange(of: Self.middle)
        else {
            throw MalformedInput("the URL is not an x-callback-url")
        }
        // Some clients start the fields of a reply with "&".
        let type = text[middle.upperBound...].prefix { $0 != "?" && $0 != "&" }
        try self.init(
            scheme: String(text[..<middle.lowerBound]), type: String(type),
            fields: Form(parsing: text[type.endIndex...].utf8.dropFirst()))
    }

    var text: String { fields.appended(to: scheme + Self.middle + type) }
}
