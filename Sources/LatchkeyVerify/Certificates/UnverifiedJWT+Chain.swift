import LatchkeyCoding
import LatchkeyCrypto

extension UnverifiedJWT {
    /// The claims and the `x5c` chain, whose first certificate has signed them. Trust in the chain is undecided.
    func claimsSignedByOwnChain() throws -> (claims: JSON.Object, chain: [Certificate]) {
        let chain = try CertificatePath.read(header.require("x5c", .list(of: .bytes)))
        guard let claims = chain[0].publicKey.flatMap(claims(signedBy:)) else {
            throw VerificationError(.badSignature, "the JWS was not signed by the first certificate of its x5c")
        }
        return (claims, chain)
    }
}
