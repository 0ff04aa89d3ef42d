import LatchkeyCoding

/// A JWT on its way to being signed, by a key in memory or by one that lives elsewhere.
package struct UnsignedJWT: Sendable {
    private let algorithm: JWSAlgorithm
    package let signingInput: [UInt8]

    package init(_ algorithm: JWSAlgorithm, header: JSON.Object, claims: JSON.Object) {
        self.algorithm = algorithm
        let header = JSON.Object(["alg": algorithm.rawValue]).merging(header)
        var input: [UInt8] = []
        input.reserveCapacity(768)
        input.append(utf8: header.json.serialized.base64URL)
        input.append(UInt8(ascii: "."))
        input.append(utf8: claims.json.serialized.base64URL)
        signingInput = input
    }

    /// Takes the signature as keys produce it, which for ECDSA is DER.
    package func compact(signature: [UInt8]) throws -> String {
        let raw = try algorithm.curve.map { try ECDSASignature.raw(fromDER: signature, curve: $0) } ?? signature
        var token = signingInput
        token.append(UInt8(ascii: "."))
        token.append(utf8: raw.base64URL)
        return String(decoding: token, as: UTF8.self)
    }

    package func signed(by key: PrivateKey) throws -> String {
        try compact(signature: key.signature(of: signingInput, scheme: algorithm.scheme))
    }
}
