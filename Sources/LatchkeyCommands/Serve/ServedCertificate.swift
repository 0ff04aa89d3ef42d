import LatchkeyCoding
import LatchkeyCore
import LatchkeyHTTPServer
import LatchkeyServer
import LatchkeyVerify

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The certificate and key that the settings name, as they are on disk now.
struct ServedCertificate: Sendable {
    let identity: TLSIdentity
    let leaf: Certificate

    /// Nil when the server speaks plain HTTP.
    init?(_ settings: Settings) throws {
        guard let tls = settings.tls else { return nil }
        identity = try TLSIdentity(
            certificatePEM: TextFile.read(tls.certificatePath), keyPEM: TextFile.read(tls.keyPath))
        guard let first = try Certificate.list(pem: identity.certificatePEM).first else {
            throw CommandFailure("\(tls.certificatePath) holds no certificate")
        }
        leaf = first
    }

    var expiry: Date { leaf.notAfter ?? .distantFuture }

    /// Why clients would refuse it, if they would.
    func problem(for site: Site, at now: Date) -> String? {
        let host = (try? URI(site.issuer).host)?.filter { $0 != "[" && $0 != "]" } ?? ""
        if expiry < now { return "the certificate expired at \(expiry.formatted(.iso8601))" }
        if let start = leaf.notBefore, now < start {
            return "the certificate is not valid until \(start.formatted(.iso8601))"
        }
        return identity.covers(host: host) ? nil : "the certificate is not for \(host)"
    }
}
