import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The certificates behind a sound attestation statement, leaf first. Self attestation has none.
struct TrustPath {
    enum Kind {
        case standard
        /// The AAGUID is not signed, so the model is known only by its certificate.
        case u2f
        case androidKey
    }

    let certificates: [Certificate]
    var kind = Kind.standard
    /// False when the statement itself leaves that in doubt, whatever the metadata says of the model.
    var mayBeInHardware = true

    func leads(to roots: [Certificate], at time: Date) -> Bool {
        let googleKeys = TrustRoots.googleKeyAttestation.certificates.map(\.subjectPublicKeyInfo)
        let googleRoots = roots.filter { googleKeys.contains($0.subjectPublicKeyInfo) }
        guard kind == .androidKey else {
            // Any app can have Android certify a key under a subject of its choice, and then sign anything with it.
            return certificates.allSatisfy { $0[extension: .androidKeyDescription] == nil }
                && isValid(under: roots.filter { !googleRoots.contains($0) }, at: time)
        }
        // Android's rules overlook CA flags. Under any other root, that would let a mere leaf issue certificates.
        return isValid(under: roots, at: time) || (try? AndroidChain(certificates, roots: googleRoots, at: time)) != nil
    }

    /// Whoever has a leaked key can use it for any format, so every chain is looked up.
    func isListed(in statusList: AndroidStatusList) -> Bool {
        (try? statusList.check(serials: certificates.dropFirst().map(\.serial.hex))) == nil
    }

    private func isValid(under roots: [Certificate], at time: Date) -> Bool {
        (try? CertificatePath.verify(certificates, roots: roots, at: time)) != nil
    }
}
