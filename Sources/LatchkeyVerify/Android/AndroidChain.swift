import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A Key Attestation chain whose signatures lead to a root's key.
///
/// RFC 5280 would refuse a third of real devices, so names and CA flags are not checked. What keeps an attested key
/// from acting as a CA is that only the leaf may describe a key.
struct AndroidChain {
    /// The certificates between the leaf and the root.
    let intermediates: [Certificate]

    init(_ chain: [Certificate], roots: [Certificate], at time: Date) throws {
        for (certificate, issuer) in zip(chain, chain.dropFirst()) {
            try check(certificate.isSigned(by: issuer), .badSignature, "\(certificate.label) is not signed by the next")
        }
        try check(
            chain.last.map { last in roots.contains { last == $0 || last.isSigned(by: $0) } } ?? false, .untrustedRoot,
            "the chain does not lead to a trusted root; an emulator's never does")
        try Self.checkNotExtended(chain)
        let rootKeys = roots.map(\.subjectPublicKeyInfo)
        intermediates = Array(chain.dropFirst().prefix { !rootKeys.contains($0.subjectPublicKeyInfo) })
        try check(
            chain.prefix(intermediates.count + 1).allSatisfy { $0.signatureScheme?.hash != .insecureSHA1 },
            .invalidChain, "a certificate is signed with SHA-1")
        // A factory key cannot be replaced, so it outlives its certificate. The leaf's dates are the app's choice.
        for certificate in intermediates { try certificate.checkValidity(at: time, forgivingExpiry: isFromFactory) }
    }

    static func checkNotExtended(_ chain: [Certificate]) throws {
        try check(
            chain.dropFirst().allSatisfy { $0[extension: .androidKeyDescription] == nil }, .invalidChain,
            "the chain has been extended with a certificate that an attested key signed")
    }

    var isFromFactory: Bool { intermediates.last?.subject[.serialNumber] != nil }

    /// Only the certificates down to the device's own count: whoever has leaked its key can name any below that.
    var isStrongBox: Bool {
        intermediates.suffix(isFromFactory ? 2 : 3).flatMap(\.subject.values).contains {
            $0.asciiLowercased.firstRange(of: "strongbox") != nil
        }
    }

    var serials: [String] { intermediates.map { AndroidStatusList.key(forSerial: $0.serial.hex) } }
}
