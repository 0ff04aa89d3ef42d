import LatchkeyCoding

extension PublicKey {
    private static let ellipticCurves: [CBOR: Curve] = [1: .p256, 2: .p384, 3: .p521, 8: .secp256k1]
    private static let edwardsCurves: [CBOR: EdwardsCurve] = [6: .ed25519, 7: .ed448]

    /// Reads a COSE_Key. Its algorithm, under label 3, is the caller's to check.
    package init(cose: CBOR) throws {
        let curveID = cose[-1] ?? .null
        if cose[1] == 2, let curve = Self.ellipticCurves[curveID], let x = cose[-2]?.bytes, let y = cose[-3]?.bytes {
            try self.init(curve: curve, x: x, y: y)
        } else if cose[1] == 1, let curve = Self.edwardsCurves[curveID], let point = cose[-2]?.bytes {
            try self.init(.edwards(curve, point: point))
        } else if cose[1] == 3, let modulus = cose[-1]?.bytes, let exponent = cose[-2]?.bytes {
            try self.init(.rsa(modulus: modulus, exponent: exponent))
        } else {
            throw MalformedInput("the COSE key is not a well-formed EC2, OKP or RSA key")
        }
    }

    package func cose(algorithm: COSEAlgorithm) -> CBOR {
        let algorithm = CBOR.integer(algorithm.rawValue)
        switch material {
        case .elliptic(let curve, _):
            let curveID = Self.ellipticCurves.first { $0.value == curve }?.key
            return [
                1: 2, 3: algorithm, -1: curveID, -2: coordinates.map { .bytes($0.x) },
                -3: coordinates.map { .bytes($0.y) },
            ]
        case .edwards(let curve, let point):
            return [1: 1, 3: algorithm, -1: Self.edwardsCurves.first { $0.value == curve }?.key, -2: .bytes(point)]
        case .rsa(let modulus, let exponent):
            return [1: 3, 3: algorithm, -1: .bytes(modulus), -2: .bytes(exponent)]
        }
    }
}
