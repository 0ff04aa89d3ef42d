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

    func leads(to roots: [Certificate], at time: Date) -> Bool {
        if (try? CertificatePath.verify(certificates, roots: roots, at: time)) != nil { return true }
        guard kind == .androidKey else { return false }
        // Android's rules overlook CA flags. Under any other root, that would let a mere leaf issue certificates.
        let googleKeys = TrustRoots.googleKeyAttestation.certificates.map(\.subjectPublicKeyInfo)
        let googleRoots = roots.filter { googleKeys.contains($0.subjectPublicKeyInfo) }
        return (try? AndroidChain(certificates, roots: googleRoots, at: time)) != nil
    }
}
