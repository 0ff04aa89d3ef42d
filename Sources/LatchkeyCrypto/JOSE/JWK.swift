import LatchkeyCoding

extension PublicKey {
    /// Reads a public JWK. One that holds a private key is refused: whoever sent it has leaked it.
    package init(jwk: JSON.Object) throws {
        guard jwk["d"] == nil else { throw MalformedInput("the JWK holds a private key") }
        let type = try jwk.require("kty", .string)
        let curveName = try jwk.optional("crv", .string) ?? ""
        if type.isSameBytes(as: "EC"), let curve = Curve(rawValue: curveName) {
            try self.init(curve: curve, x: jwk.require("x", .bytes), y: jwk.require("y", .bytes))
        } else if type.isSameBytes(as: "OKP"), let curve = EdwardsCurve(rawValue: curveName) {
            try self.init(.edwards(curve, point: jwk.require("x", .bytes)))
        } else if type.isSameBytes(as: "RSA") {
            try self.init(.rsa(modulus: jwk.require("n", .bytes), exponent: jwk.require("e", .bytes)))
        } else {
            throw MalformedInput("the JWK is of a type or curve that is not supported")
        }
    }

    /// Only the required members, in the order that a thumbprint needs.
    package var jwk: JSON.Object {
        switch material {
        case .elliptic(let curve, _):
            let point = coordinates
            return JSON.Object(["crv": curve.rawValue, "kty": "EC", "x": point?.x.base64URL, "y": point?.y.base64URL])
        case .rsa(let modulus, let exponent):
            return JSON.Object(["e": exponent.base64URL, "kty": "RSA", "n": modulus.base64URL])
        case .edwards(let curve, let point):
            return JSON.Object(["crv": curve.rawValue, "kty": "OKP", "x": point.base64URL])
        }
    }

    /// The RFC 7638 SHA-256 thumbprint.
    package var thumbprint: String { jwk.json.serialized.sha256.base64URL }
}

/// The signature keys of a JWK Set.
package struct JWKSet: Sendable {
    package struct Entry: Sendable {
        package let id: String?
        package let algorithm: String?
        package let key: PublicKey

        package init(id: String?, algorithm: String?, key: PublicKey) {
            self.id = id
            self.algorithm = algorithm
            self.key = key
        }
    }

    package let entries: [Entry]

    package init(_ entries: [Entry]) {
        self.entries = entries
    }

    /// Keys for encryption, and symmetric, unknown or broken ones, are skipped and never spoil the set.
    package init(json: JSON.Object) throws {
        entries = try json.require("keys", .array).compactMap { try? Self.signatureEntry($0.requireObject("a key")) }
    }

    /// The keys that may verify this algorithm. A message that names a key gets only those of that name.
    package func entries(for algorithm: JWSAlgorithm, id: String? = nil) -> [Entry] {
        entries.filter { entry in
            if let named = entry.algorithm, named != algorithm.rawValue { return false }
            if let id, let entryID = entry.id, !entryID.isSameBytes(as: id) { return false }
            return algorithm.suits(entry.key)
        }
    }

    package var json: JSON.Object {
        let keys = entries.map { $0.key.jwk.merging(JSON.Object(["kid": $0.id, "alg": $0.algorithm, "use": "sig"])) }
        return JSON.Object(["keys": keys])
    }

    private static func signatureEntry(_ jwk: JSON.Object) throws -> Entry? {
        guard try jwk.optional("use", .string) ?? "sig" == "sig",
            try jwk.optional("key_ops", .strings)?.contains("verify") ?? true
        else { return nil }
        return try Entry(
            id: jwk.optional("kid", .string), algorithm: jwk.optional("alg", .string), key: PublicKey(jwk: jwk))
    }
}
