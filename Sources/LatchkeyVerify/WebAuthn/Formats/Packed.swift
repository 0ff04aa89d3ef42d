extension AttestationStatement {
    /// Section 8.2.
    func verifyPacked() throws -> TrustPath {
        guard members["x5c"] != nil else {
            try require(algorithm() == object.key.algorithm, "the statement's alg is not the credential's")
            try require(
                object.key.hasSigned(object.signedBytes, signature: bytes("sig")),
                "the credential's key did not sign the statement")
            return TrustPath(certificates: [])
        }
        let chain = try chain()
        try checkSignature(of: object.signedBytes, by: chain[0])
        try checkEndEntity(chain[0])
        let subject = chain[0].subject
        try require(
            [.country, .organization, .commonName].allSatisfy { subject[$0] != nil }
                && subject[.organizationalUnit] == "Authenticator Attestation",
            "the attestation certificate's subject needs C, O, CN and OU=Authenticator Attestation")
        return TrustPath(certificates: chain)
    }
}
