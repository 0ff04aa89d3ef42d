/// Which authenticators may register. The default accepts all.
public struct AuthenticatorPolicy: Sendable {
    /// Roots that may vouch for any model.
    public var roots = TrustRoots()
    /// Refuses a credential unless its attestation is `trusted`.
    public var requiresAttestation = false

    public init() {}

    func assess(_ object: AttestationObject, paths: [TrustPath], at time: Date) throws -> (AttestationTrust, String?) {
        let chains = paths.map(\.certificates).filter { !$0.isEmpty }
        if chains.contains(where: { (try? CertificatePath.verify($0, roots: roots.certificates, at: time)) != nil }) {
            return (.trusted, nil)
        }
        try check(!requiresAttestation, .untrustedAttestation, "the attestation leads to no trusted root")
        return (paths.isEmpty ? .none : chains.isEmpty ? .selfSigned : .untrusted, nil)
    }
}
