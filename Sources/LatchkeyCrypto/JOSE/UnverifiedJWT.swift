import LatchkeyCoding

/// A compact JWS with a JSON payload, whose signature has not been checked yet.
package struct UnverifiedJWT: Sendable {
    package let header: JSON.Object
    package let algorithm: JWSAlgorithm
    /// Good for finding the key, and for nothing else.
    package let unverifiedClaims: JSON.Object
    private let signingInput: [UInt8]
    private let signature: [UInt8]

    package init(_ compact: String) throws {
        let parts = compact.split(atByte: ".", limit: 3, keepingEmpty: true)
        guard parts.count == 3 else { throw MalformedInput("a JWT must have three parts") }
        header = try JSON.Object(parsing: [UInt8](base64URL: parts[0]))
        guard let algorithm = JWSAlgorithm(rawValue: try header.require("alg", .string)) else {
            throw MalformedInput("the JWT's alg is not an accepted asymmetric signature algorithm")
        }
        guard header["crit"] == nil else { throw MalformedInput("the JWT has critical headers, and none is supported") }
        self.algorithm = algorithm
        unverifiedClaims = try JSON.Object(parsing: [UInt8](base64URL: parts[1]))
        signingInput = "\(parts[0]).\(parts[1])".bytes
        signature = try [UInt8](base64URL: parts[2])
    }

    package var keyID: String? { header["kid"]?.string }

    /// Compares `typ` as a media type: in any letter case, and with or without "application/".
    package func hasType(_ type: String) -> Bool {
        [type, "application/" + type].containsSameBytes(as: header["typ"]?.string?.asciiLowercased ?? "")
    }

    /// The claims, or nil unless this key signed them.
    package func claims(signedBy key: PublicKey) -> JSON.Object? {
        guard algorithm.suits(key),
            let signature = try? algorithm.curve.map({ try ECDSASignature.der(fromRaw: signature, curve: $0) })
                ?? signature,
            key.isValidSignature(signature, of: signingInput, scheme: algorithm.scheme)
        else { return nil }
        return unverifiedClaims
    }

    package func claims(signedByOneOf keys: JWKSet) -> JSON.Object? {
        keys.entries(for: algorithm, id: keyID).firstResult { claims(signedBy: $0.key) }
    }
}

extension JSON.Shape<Int64> {
    /// A JWT time in whole seconds. The range leaves room to add and subtract without overflow.
    package static var numericDate: Self {
        Self("a time in seconds since 1970") { json in
            let seconds = if case .real(let value) = json { Int64(exactly: value.rounded(.down)) } else { json.integer }
            return seconds.flatMap { (0..<1 << 40).contains($0) ? $0 : nil }
        }
    }
}

extension JSON.Shape<[String]> {
    /// One string or a list of them, as `aud` may be.
    package static var oneOrMoreStrings: Self {
        Self("a string or a list of strings") { $0.string.map { [$0] } ?? Self.strings.read($0) }
    }
}
