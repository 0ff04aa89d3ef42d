import LatchkeyCrypto

extension AttestationStatement {
    /// Section 8.8.
    func verifyApple() throws -> TrustPath {
        let chain = try chain()
        try require(chain[0].appleNonce() == object.signedBytes.sha256, "the certificate is for another ceremony")
        try checkCertifiesCredential(chain[0])
        return TrustPath(certificates: chain)
    }
}
