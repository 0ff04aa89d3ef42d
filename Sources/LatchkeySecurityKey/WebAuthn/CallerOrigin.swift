import LatchkeyCoding
import LatchkeyCore

#if canImport(CPublicSuffix)
    import CPublicSuffix
#endif

/// An origin, and an RP ID that it may use (WebAuthn Level 3, section 5.1.3, steps 6 to 8).
struct CallerOrigin {
    let origin: String
    let rpID: String

    init(_ text: String, rpID requested: String?) throws {
        guard let uri = try? URI(text), let origin = uri.origin, let host = uri.host?.asciiLowercased,
            uri.path.isEmpty || uri.path == "/", uri.query == nil, uri.fragment == nil
        else {
            throw SecurityKeyError(.invalidOrigin, "the origin must be a scheme and a host, as https://example.com")
        }
        guard uri.isSecure else { throw SecurityKeyError(.invalidOrigin, "the origin must be https, or localhost") }
        let labels = host.split(atByte: ".", keepingEmpty: true)
        guard labels.allSatisfy({ !$0.isEmpty }), labels.last?.utf8.first?.isASCIILetter == true else {
            throw SecurityKeyError(.invalidOrigin, "the origin's host must be a domain name, not an address")
        }
        self.origin = origin
        rpID = requested ?? host
        guard rpID.isSameBytes(as: host) || Self.isRegistrableSuffix(rpID, of: host) else {
            throw SecurityKeyError(.invalidOrigin, "\(origin) may not use the RP ID \(rpID.printable(limit: 100))")
        }
    }

    func clientData(type: String, challenge: [UInt8]) -> [UInt8] {
        ClientData(type: type, challenge: challenge, origin: origin).encoded
    }

    private static func isRegistrableSuffix(_ rpID: String, of host: String) -> Bool {
        guard host.utf8.reversed().starts(with: ("." + rpID).utf8.reversed()) else { return false }
        return shortestRPID(of: host).map { rpID.utf8.count >= $0.utf8.count } ?? false
    }

    #if canImport(CPublicSuffix)
        static let knowsPublicSuffixes = true

        private static func shortestRPID(of host: String) -> String? {
            host.withCString { psl_registrable_domain(psl_builtin(), $0).map { String(cString: $0) } }
        }
    #else
        static let knowsPublicSuffixes = false

        /// Without the Public Suffix List, only a top-level domain is known to be shared.
        private static func shortestRPID(of host: String) -> String? {
            host.split(atByte: ".").suffix(2).joined(separator: ".")
        }
    #endif
}
