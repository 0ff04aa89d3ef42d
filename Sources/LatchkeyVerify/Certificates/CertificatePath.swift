import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Path validation after RFC 5280, section 6.1, for a chain that comes in order. Revocation is not looked up.
package enum CertificatePath {
    package static let maximumLength = 8

    /// Any policy is acceptable, and the callers that care about names and purposes check those themselves.
    private static let understood: [DER] = [
        .basicConstraints, .keyUsage, .subjectAlternativeName, .extendedKeyUsage, .certificatePolicies,
    ]
    private static let signingUsage: UInt8 = 0xC0
    private static let certificateSigningUsage: UInt8 = 0x04

    /// Reads a chain from a stranger. It has at least one certificate, and at most `maximumLength`.
    package static func read(_ chain: [[UInt8]]) throws -> [Certificate] {
        try checkLength(chain.count)
        return try chain.map(Certificate.init(der:))
    }

    /// Throws `VerificationError` unless the chain, leaf first, leads to one of the roots.
    ///
    /// The chain may end in its root or not. A root may be the leaf itself.
    package static func verify(_ chain: [Certificate], roots: [Certificate], at time: Date, allowingSHA1: Bool = false)
        throws
    {
        try VerificationError.catching(as: .invalidChain) {
            let path = try path(from: chain, to: roots, at: time)
            for (depth, certificate) in path.enumerated() {
                try certificate.checkValidity(at: time)
                let isRoot = depth == path.count - 1
                if depth > 0 { try checkAuthority(certificate, above: path[1..<depth], isRoot: isRoot) }
                guard !isRoot else { continue }
                try check(
                    certificate.extensions.allSatisfy { !$0.isCritical || understood.contains($0.id) }, .invalidChain,
                    "\(certificate.label) has a critical extension that is not understood")
                try check(
                    allowingSHA1 || certificate.signatureScheme?.hash != .insecureSHA1, .invalidChain,
                    "\(certificate.label) is signed with SHA-1")
            }
            try check(
                path.count == 1 || path[0].allowsKeyUsage(signingUsage), .invalidChain,
                "the key of \(path[0].label) is not for signing")
        }
    }

    private static func checkLength(_ count: Int) throws {
        try check(
            (1...maximumLength).contains(count), .invalidChain,
            "a chain must have 1 to \(maximumLength) certificates, and this one has \(count)")
    }

    /// The certificates up to and including the first root that is reached, each signed by the next.
    private static func path(from chain: [Certificate], to roots: [Certificate], at time: Date) throws -> [Certificate]
    {
        try checkLength(chain.count)
        if roots.contains(chain[0]) { return [chain[0]] }
        for (depth, certificate) in chain.enumerated() {
            // A root may have been issued again with new dates.
            let signers = roots.filter { $0.subject == certificate.issuer && certificate.isSigned(by: $0) }
            if let root = signers.first(where: { (try? $0.checkValidity(at: time)) != nil }) ?? signers.first {
                return chain[...depth] + [root]
            }
            guard let next = chain.dropFirst(depth + 1).first else { break }
            try check(
                next.subject == certificate.issuer && certificate.isSigned(by: next), .badSignature,
                "\(certificate.label) was not issued by the next one in the chain")
        }
        throw VerificationError(.untrustedRoot, "the chain does not lead to a trusted root")
    }

    private static func checkAuthority(_ issuer: Certificate, above below: ArraySlice<Certificate>, isRoot: Bool) throws
    {
        let constraints = try issuer.basicConstraints()
        // Old roots have no extensions to say what they are.
        try check(
            constraints?.isAuthority ?? (isRoot && issuer.subject == issuer.issuer)
                && issuer.allowsKeyUsage(certificateSigningUsage),
            .invalidChain, "\(issuer.label) may not issue certificates")
        try check(
            below.filter { $0.subject != $0.issuer }.count <= constraints?.pathLength ?? .max, .invalidChain,
            "the chain is longer than \(issuer.label) allows")
    }
}
