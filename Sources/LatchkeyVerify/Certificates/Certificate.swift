import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// An X.509 certificate of any version, read tolerantly and not yet trusted.
///
/// Keys, algorithms and dates that cannot be understood do not stop the reading. They fail the check that needs them.
package struct Certificate: Sendable, Equatable {
    package let der: [UInt8]
    /// The signed part, exactly as it arrived.
    package let tbs: [UInt8]
    /// 1, 2 or 3.
    package let version: Int64
    /// Unsigned, without leading zeros.
    package let serial: [UInt8]
    package let issuer: DistinguishedName
    package let subject: DistinguishedName
    package let notBefore: Date?
    package let notAfter: Date?
    package let subjectPublicKeyInfo: DER
    package let extensions: [Extension]
    /// Nil for an algorithm that is not supported, and when the certificate names two different ones.
    package let signatureScheme: SignatureScheme?
    private let signature: [UInt8]

    package init(der: [UInt8]) throws {
        let parts = try DER(decoding: der).children(atLeast: 3)
        guard parts.count == 3 else { throw MalformedInput("a certificate has parts after its signature") }
        var fields = try parts[0].children(atLeast: 6)
        if fields[0].tag == .explicit(0) {
            let number = try DER(decoding: fields.removeFirst().content).integer()
            guard (0...2).contains(number), fields.count >= 6 else {
                throw MalformedInput("a certificate has an unknown version or lacks some of its parts")
            }
            version = number + 1
        } else {
            version = 1
        }
        self.der = der
        tbs = parts[0].encoded
        serial = try fields[0].magnitude()
        let schemes = [fields[1], parts[1]].map { try? SignatureScheme(algorithmIdentifier: $0) }
        signatureScheme = schemes[0] == schemes[1] ? schemes[0] : nil
        issuer = try DistinguishedName(fields[2])
        let validity = try fields[3].children().map(Date.init(certificateTime:))
        (notBefore, notAfter) = validity.count == 2 ? (validity[0], validity[1]) : (nil, nil)
        subject = try DistinguishedName(fields[4])
        subjectPublicKeyInfo = fields[5]
        extensions = try fields[6...].first { $0.tag == .explicit(3) }.map(Extension.list) ?? []
        signature = try parts[2].bits()
    }

    /// Every certificate of a PEM text. There is at least one.
    package static func list(pem: String) throws -> [Certificate] {
        let certificates = try PEM.decode(pem, label: "CERTIFICATE").map(Certificate.init(der:))
        guard !certificates.isEmpty else { throw MalformedInput("the text holds no PEM certificate") }
        return certificates
    }

    /// Nil for a key that is broken or of a kind that is not supported. It is parsed at each use.
    package var publicKey: PublicKey? { try? PublicKey(spki: subjectPublicKeyInfo.encoded) }

    /// Checks the signature alone, and accepts SHA-1. `CertificatePath` decides about trust.
    package func isSigned(by key: PublicKey) -> Bool {
        signatureScheme.map { key.isValidSignature(signature, of: tbs, scheme: $0) } ?? false
    }

    package func isSigned(by issuer: Certificate) -> Bool {
        issuer.publicKey.map(isSigned(by:)) ?? false
    }

    package func checkValidity(at time: Date, forgivingExpiry: Bool = false) throws {
        guard let notBefore, let notAfter else {
            throw VerificationError(.invalidChain, "the dates of \(label) cannot be read")
        }
        try check(time >= notBefore, .certificateNotYetValid, "\(label) is valid only from \(notBefore.iso8601Text)")
        try check(
            forgivingExpiry || time.unixSeconds <= notAfter.unixSeconds, .certificateExpired,
            "\(label) expired at \(notAfter.iso8601Text)")
    }

    /// Names the certificate in a reason.
    var label: String { subject[.commonName].map { "the certificate \($0.quoted)" } ?? "a certificate" }

    package static func == (left: Certificate, right: Certificate) -> Bool { left.der == right.der }
}
