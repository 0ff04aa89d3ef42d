import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// Who is asking a UAF client. It must come from the operating system or the host app, never from the request.
public struct UAFCaller: Sendable {
    /// The names of one identity, the usual one first.
    let facets: [UAFFacet]

    /// An app or a page with this one facet.
    public init(_ facet: UAFFacet) {
        facets = [facet]
    }

    /// An Android app, by its DER signing certificate. A facet list may name it by either hash.
    public init(androidSigningCertificate certificate: [UInt8]) {
        facets = [
            .android(certificateSHA1: Hash.insecureSHA1.digest(certificate)),
            .android(certificateSHA256: certificate.sha256),
        ]
    }

    /// A web page, by its origin. Throws `UAFError` unless that is HTTPS or loopback.
    public init(webOrigin text: String) throws {
        guard let uri = try? URI(text), uri.isSecure, let origin = uri.origin else {
            throw UAFError(.insecureTransport, "the origin is not an HTTPS origin")
        }
        facets = [UAFFacet(origin)]
    }
}
