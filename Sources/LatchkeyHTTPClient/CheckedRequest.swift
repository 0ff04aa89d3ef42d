import LatchkeyCoding
import LatchkeyCore

/// A request that is safe to hand to an HTTP engine, whichever it is.
struct CheckedRequest: Sendable {
    /// These frame the message, so only the engine may write them.
    private static let framingHeaders = ["content-length", "transfer-encoding"]

    let message: HTTPRequest
    let uri: URI
    /// Empty when the host is not pinned.
    let pins: [PublicKeyPin]

    init(_ request: HTTPRequest, pins: [String: [PublicKeyPin]]) throws {
        do { uri = try URI(request.url) } catch { throw TransportError(.invalidRequest, "\(error)") }
        guard uri.isSecure else { throw TransportError(.insecure, "the URL must be https, or http to this machine") }
        guard Self.isToken(request.method) else { throw TransportError(.invalidRequest, "the method is not valid") }
        for (name, value) in request.headers.fields {
            guard Self.isToken(name), value.utf8.allSatisfy({ $0 == 0x09 || ($0 >= 0x20 && $0 != 0x7F) }),
                !Self.framingHeaders.contains(name.asciiLowercased)
            else { throw TransportError(.invalidRequest, "the header \(name.printable(limit: 40)) cannot be sent") }
        }
        let host = Self.canonical(uri.host ?? "")
        let entries = pins.filter { Self.canonical($0.key) == host }
        self.pins = entries.flatMap(\.value)
        guard entries.isEmpty || (!self.pins.isEmpty && uri.scheme.asciiLowercased == "https") else {
            throw TransportError(.insecure, "\(host) is pinned, so it needs https and at least one pin")
        }
        message = request
    }

    /// Another spelling of a host must not escape its pins.
    private static func canonical(_ host: String) -> String {
        host.asciiLowercased.split(atByte: ".").joined(separator: ".")
    }

    private static func isToken(_ text: String) -> Bool {
        !text.isEmpty && text.utf8.allSatisfy { $0.isUnreserved || "!#$%&'*+^`|".utf8.contains($0) }
    }
}
