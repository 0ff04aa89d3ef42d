import LatchkeyCoding

/// A JWT on its way to being signed, by a key in memory or by one that lives elsewhere.
package struct UnsignedJWT: Sendable {
    private let algorithm: JWSAlgorithm
    private let headerAndClaims: String

    package init(_ algorithm: JWSAlgorithm, header: JSON.Object, claims: JSON.Object) {
        self.algorithm = algorithm
        let header = JSON.Object(["alg": algorithm.rawValue]).merging(header)
        headerAndClaims = header.json.serialized.base64URL + "." + claims.json.serialized.base64URL
    }

    package var signingInput: [UInt8] { headerAndClaims.bytes }

    /// Takes the signature as keys produce it, which for ECDSA is DER.
    package func compact(signature: [UInt8]) throws -> String {
        let raw = try algorithm.curve.map { try ECDSASignature.raw(fromDER: signature, curve: $0) } ?? signature
        return headerAndClaims + "." + raw.base64URL
    }

    package func signed(by key: PrivateKey) throws -> String {
        try compact(signature: key.signature(of: signingInput, scheme: algorithm.scheme))
    }
}
