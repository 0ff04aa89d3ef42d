import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import Testing

/// What the SDK needs of whichever backend it is built with.
struct CryptoContractTests {
    let message = "message".bytes
    let key = Array(UInt8(0)..<32)
    let salt = "salt".bytes

    @Test func computesWhatPythonDoes() throws {
        let (half, peer) = (Array(key.prefix(16)), try PrivateKey(curve: .p256, scalar: key.reversed()).publicKey)
        let computed = try [
            Hash.sha384.digest(message), Hash.sha512.hmac(message, key: key),
            Hash.sha256.hkdf(key, salt: salt, info: message, byteCount: 40),
            Hash.sha256.pbkdf2(message, salt: salt, rounds: 3, byteCount: 24),
            AES.GCM.seal(message, key: key, authenticating: salt, nonce: Array(key.prefix(12))),
            AES.CBC.encrypt(message, key: key, iv: half, padded: true), AES.KeyWrap.wrap(half, key: key),
            PrivateKey(curve: .p256, scalar: key).sharedSecret(with: peer),
        ]
        #expect(try computed == CryptoAnswers.computed.map([UInt8].init(anyBase64:)))
        let opened = try [
            AES.GCM.open(computed[4], key: key, authenticating: salt),
            AES.CBC.decrypt(computed[5], key: key, iv: half, padded: true),
            AES.KeyWrap.unwrap(computed[6], key: key),
        ]
        #expect(opened == [message, message, half])
    }

    @Test(arguments: CryptoAnswers.signatures.indices) func verifiesPythonsSignatures(index: Int) throws {
        let (scheme, spki, text) = CryptoAnswers.signatures[index]
        let (key, signature) = try (PublicKey(spki: [UInt8](anyBase64: spki)), [UInt8](anyBase64: text))
        let cases = [(signature, message), (signature, salt), (signature.dropLast(), message), ([], message)]
        #expect(cases.map { key.isValidSignature($0, of: $1, scheme: scheme) } == [true, false, false, false])
    }

    @Test(arguments: [
        (PrivateKey.Kind.p256, SignatureScheme.ecdsa(.sha256)), (.elliptic(.p521), .ecdsa(.sha512)),
        (.rsa(bits: 2048), .rsaPSS(.sha256)), (.edwards(.ed25519), .eddsa),
    ])
    func aSavedKeyStillSigns(kind: PrivateKey.Kind, scheme: SignatureScheme) throws {
        let made = try PrivateKey(generating: kind)
        let signature = try PrivateKey(pkcs8: made.pkcs8()).signature(of: message, scheme: scheme)
        #expect(made.publicKey.isValidSignature(signature, of: message, scheme: scheme))
    }

    @Test func badInputIsAnErrorAndNeverACrash() throws {
        let block = Array(key.prefix(16))
        let badlyPadded = try AES.CBC.encrypt(block, key: key, iv: block, padded: false)
        let calls: [() throws -> Any] = [
            { try AES.GCM.open(key, key: key) }, { try AES.GCM.seal(message, key: salt) },
            { try AES.GCM.seal(message, key: key, nonce: []) },
            { try AES.CBC.decrypt(badlyPadded, key: key, iv: block, padded: true) },
            { try AES.CBC.encrypt(block, key: key, iv: [], padded: false) },
            { try AES.CBC.encrypt(message, key: key, iv: block, padded: false) },
            { try AES.KeyWrap.unwrap(key, key: key) },
            { try AES.KeyWrap.wrap([], key: key) }, { try Hash.sha256.hkdf(key, info: [], byteCount: 9000) },
            { try PublicKey(curve: .p256, x: key, y: key) }, { try PrivateKey(pkcs8: key) },
            {
                try PrivateKey(generating: .p256).sharedSecret(with: PrivateKey(generating: .elliptic(.p384)).publicKey)
            },
        ]
        #expect(calls.indices.filter { (try? calls[$0]()) != nil } == [])
    }

    @Test func randomBytesDifferAndSecretsCompare() {
        let secret = Random.bytes(32)
        #expect([secret, Random.bytes(32), secret.dropLast()].map(secret.isSameSecret) == [true, false, false])
    }
}
