import LatchkeyCoding
import LatchkeyCrypto
import Testing

/// OpenSSL's contexts are used again, so nothing of one call may show in the next.
@Suite struct ReusedContextTests {
    /// RFC 2104, written out.
    private func plainHMAC(_ message: [UInt8], key: [UInt8]) -> [UInt8] {
        let short = key.count > 64 ? key.sha256 : key
        let block = short + [UInt8](zeros: 64 - short.count)
        return (block.map { $0 ^ 0x5C } + (block.map { $0 ^ 0x36 } + message).sha256).sha256
    }

    @Test(arguments: 0..<4) func anHMACOwesNothingToTheKeyBeforeIt(thread: Int) {
        for length in [32, 0, 1, 0, 64, 65, 0, 200, 31] {
            let (key, message) = (Random.bytes(length), Random.bytes(length * thread))
            #expect(Hash.sha256.hmac(message, key: key) == plainHMAC(message, key: key))
        }
    }

    @Test func signaturesMadeAtOnceAreValidAndShareNoNonce() async throws {
        let keys = try [PrivateKey(generating: .p256), PrivateKey(pkcs8: PrivateKey(generating: .p256).pkcs8())]
        let nonces = try await withThrowingTaskGroup(of: [UInt8].self) { group in
            for index in 0..<200 {
                group.addTask {
                    let (key, message) = (keys[index % 2], [UInt8(index % 3)])
                    let signature = try key.signature(of: message, scheme: .ecdsa(.sha256))
                    #expect(key.publicKey.isValidSignature(signature, of: message, scheme: .ecdsa(.sha256)))
                    return Array(try ECDSASignature.raw(fromDER: signature, curve: .p256).prefix(32))
                }
            }
            return try await group.reduce(into: Set<[UInt8]>()) { $0.insert($1) }
        }
        #expect(nonces.count == 200)
    }
}
