import LatchkeyCoding

extension AttestationStatement {
    private static let identityKeyPurpose = DER.oid(2, 23, 133, 8, 3)
    /// The manufacturer, model and version of the chip.
    private static let chipAttributes = [1, 2, 3].map { DistinguishedName.Kind(id: .oid(2, 23, 133, 2, $0)) }

    /// Section 8.3.
    func verifyTPM() throws -> TrustPath {
        try require(members["ver"] == "2.0", "the TPM's version is not 2.0")
        let area = try TPMPublicArea(decoding: bytes("pubArea"))
        try require(area.key == object.key.key, "the TPM's key is not the credential's")
        let signed = try bytes("certInfo")
        let certification = try TPMCertification(decoding: signed)
        try require(
            certification.extraData == algorithm().supportedScheme().hash?.digest(object.signedBytes),
            "the TPM certified the key for another ceremony")
        try require(certification.name == area.name, "the TPM certified another key")
        let chain = try chain()
        try checkSignature(of: signed, by: chain[0], allowingRS1: true)
        try checkIdentityCertificate(chain[0])
        return TrustPath(certificates: chain)
    }

    /// Section 8.3.1.
    private func checkIdentityCertificate(_ certificate: Certificate) throws {
        try checkEndEntity(certificate)
        try require(certificate.subject.isEmpty, "the subject of a TPM's certificate must be empty")
        let names = try certificate.items(ofExtension: .subjectAlternativeName).filter { $0.tag == .explicit(4) }
            .map { try DistinguishedName(DER(decoding: $0.content)) }
        try require(
            Self.chipAttributes.allSatisfy { kind in names.contains { $0[kind] != nil } },
            "the TPM's certificate does not name the chip's manufacturer, model and version")
        try require(
            certificate.items(ofExtension: .extendedKeyUsage).contains(Self.identityKeyPurpose),
            "the TPM's certificate is not for an attestation identity key")
    }
}
