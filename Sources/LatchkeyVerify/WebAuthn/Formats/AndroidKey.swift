extension AttestationStatement {
    /// Section 8.4.
    func verifyAndroidKey() throws -> TrustPath {
        let chain = try chain()
        try checkSignature(of: object.signedBytes, by: chain[0])
        try checkCertifiesCredential(chain[0])
        try AndroidChain.checkNotExtended(chain)
        let description = try KeyDescription(of: chain[0])
        try require(description.challenge == object.clientDataHash, "the key was attested for another ceremony")
        try require(!description.isForAllApplications, "the key can be used by every app")
        // The specification's own example states neither origin nor purpose, so only a wrong one is refused.
        try require(!description.isImported, "the key was not generated on the device")
        try require(description.canSign != false, "the key is not for signing")
        return TrustPath(
            certificates: chain, kind: .androidKey,
            mayBeInHardware: description.isInSecureHardware && description.isBootVerified)
    }
}
