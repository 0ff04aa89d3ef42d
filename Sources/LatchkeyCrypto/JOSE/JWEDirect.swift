import LatchkeyCoding

/// JWE with direct encryption and A128CBC-HS256, in the JSON serialization (RFC 7516, 7.2; RFC 7518, 5.2).
package enum JWEDirect {
    package static let keyByteCount = 32

    /// The flattened form, with its header unprotected, as FIDO UAF's iOS API shows it.
    package static func seal(_ plaintext: [UInt8], key: [UInt8]) throws -> JSON.Object {
        let iv = Random.bytes(16)
        let keys = try halves(of: key)
        let ciphertext = try AES.CBC.encrypt(plaintext, key: keys.encryption, iv: iv, padded: true)
        return JSON.Object([
            "unprotected": JSON.Object(["alg": "dir", "enc": "A128CBC-HS256"]), "iv": iv.base64URL,
            "ciphertext": ciphertext.base64URL, "tag": tag(of: iv + ciphertext, context: [], key: keys.mac).base64URL,
        ])
    }

    /// Reads the flattened form, or the general form with one recipient.
    package static func open(_ jwe: JSON.Object, key: [UInt8]) throws -> [UInt8] {
        let protected = try jwe.optional("protected", .string) ?? ""
        try checkHeader(of: jwe, protected: protected)
        let context = try protected + (jwe.optional("aad", .string).map { "." + $0 } ?? "")
        let iv = try jwe.require("iv", .bytes)
        let ciphertext = try jwe.require("ciphertext", .bytes)
        let keys = try halves(of: key)
        guard iv.count == 16,
            try tag(of: iv + ciphertext, context: context.bytes, key: keys.mac)
                .isSameSecret(as: jwe.require("tag", .bytes))
        else { throw CryptoFailure("decryption") }
        return try AES.CBC.decrypt(ciphertext, key: keys.encryption, iv: iv, padded: true)
    }

    private static func checkHeader(of jwe: JSON.Object, protected: String) throws {
        let recipients = try jwe.optional("recipients", .list(of: .object)) ?? [jwe]
        guard recipients.count == 1, try recipients[0].optional("encrypted_key", .string) ?? "" == "" else {
            throw MalformedInput("a directly encrypted JWE must have one recipient and no encrypted key")
        }
        let parts = try [
            protected.isEmpty ? nil : JSON.Object(parsing: [UInt8](base64URL: protected)),
            jwe.optional("unprotected", .object), recipients[0].optional("header", .object),
        ]
        func values(_ name: String) -> [JSON] { parts.compactMap { $0?[name] } }
        guard values("alg") == [.string("dir")], values("enc") == [.string("A128CBC-HS256")], values("zip").isEmpty,
            values("crit").isEmpty
        else { throw MalformedInput("the JWE must use dir and A128CBC-HS256, without zip or crit") }
    }

    private static func halves(of key: [UInt8]) throws -> (mac: [UInt8], encryption: [UInt8]) {
        guard key.count == keyByteCount else { throw MalformedInput("an A128CBC-HS256 key must have 32 bytes") }
        return (Array(key[..<16]), Array(key[16...]))
    }

    private static func tag(of body: [UInt8], context: [UInt8], key: [UInt8]) -> [UInt8] {
        Array(Hash.sha256.hmac(context + body + (UInt64(context.count) * 8).bigEndianBytes, key: key).prefix(16))
    }
}
