import LatchkeyCoding
import LatchkeyCrypto

extension AttestationStatement {
    /// Section 8.6.
    func verifyU2F() throws -> TrustPath {
        let chain = try chain()
        guard chain.count == 1, let attester = chain[0].publicKey, attester.curve == .p256,
            object.key.key.curve == .p256
        else { throw MalformedInput("U2F attestation needs exactly one certificate, and keys on P-256") }
        let parts = [
            [0], object.data.rpIDHash, object.clientDataHash, object.credential.id,
            object.key.key.material.subjectPublicKey,
        ]
        try require(
            attester.isValidSignature(bytes("sig"), of: Array(parts.joined()), scheme: .ecdsa(.sha256)),
            "the attestation certificate's key did not sign the statement")
        return TrustPath(certificates: chain, kind: .u2f)
    }
}
