import LatchkeyCoding

/// The hmac-secret extension of an assertion (CTAP 2.1, section 12.5).
struct HMACSecretExchange {
    let input: CBOR
    private let secret: PINSecret
    private let saltCount: Int

    init(salts: [[UInt8]], secret: PINSecret, own: CBOR, namesProtocol: Bool) throws {
        let encrypted = try secret.encrypt(Array(salts.joined()))
        input = [
            1: own, 2: .bytes(encrypted), 3: .bytes(secret.authenticate(encrypted)),
            4: namesProtocol || secret.pinProtocol != .one ? secret.pinProtocol.ctap : nil,
        ]
        self.secret = secret
        saltCount = salts.count
    }

    func secrets(in extensions: CBOR?) throws -> [[UInt8]] {
        guard let encrypted = try extensions?.optionalField("hmac-secret", \.bytes) else { return [] }
        let output = try secret.decrypt(encrypted)
        guard output.count == 32 * saltCount else { throw SecurityKeyError.malformed("a secret has the wrong length") }
        return (0..<saltCount).map { Array(output[32 * $0..<32 * $0 + 32]) }
    }
}
