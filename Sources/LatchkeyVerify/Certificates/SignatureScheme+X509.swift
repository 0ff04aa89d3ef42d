import LatchkeyCoding
import LatchkeyCrypto

extension SignatureScheme {
    private static let plain: [(id: DER, scheme: SignatureScheme)] = [
        (.oid(1, 2, 840, 10045, 4, 1), .ecdsa(.insecureSHA1)),
        (.oid(1, 2, 840, 10045, 4, 3, 2), .ecdsa(.sha256)),
        (.oid(1, 2, 840, 10045, 4, 3, 3), .ecdsa(.sha384)),
        (.oid(1, 2, 840, 10045, 4, 3, 4), .ecdsa(.sha512)),
        (.oid(1, 2, 840, 113_549, 1, 1, 5), .rsaPKCS1(.insecureSHA1)),
        (.oid(1, 2, 840, 113_549, 1, 1, 11), .rsaPKCS1(.sha256)),
        (.oid(1, 2, 840, 113_549, 1, 1, 12), .rsaPKCS1(.sha384)),
        (.oid(1, 2, 840, 113_549, 1, 1, 13), .rsaPKCS1(.sha512)),
        (.oid(1, 3, 101, 112), .eddsa),
        (.oid(1, 3, 101, 113), .eddsa),
    ]

    private static let pssID = DER.oid(1, 2, 840, 113_549, 1, 1, 10)
    private static let pssHashes: [(id: DER, hash: Hash)] = [
        (.oid(2, 16, 840, 1, 101, 3, 4, 2, 1), .sha256),
        (.oid(2, 16, 840, 1, 101, 3, 4, 2, 2), .sha384),
        (.oid(2, 16, 840, 1, 101, 3, 4, 2, 3), .sha512),
    ]

    /// Parameters are ignored except for PSS, since some devices add a NULL where none belongs.
    init(algorithmIdentifier: DER) throws {
        let parts = try algorithmIdentifier.children(atLeast: 1)
        if parts[0] == Self.pssID, let tagged = try parts.last?.children().first, tagged.tag == .explicit(0) {
            let hashID = try DER(decoding: tagged.content).children().first
            self = try .rsaPSS(Self.pssHashes.first { $0.id == hashID }.required("the PSS hash").hash)
        } else {
            self = try Self.plain.first { $0.id == parts[0] }.required("the signature algorithm").scheme
        }
    }
}
