#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

#if canImport(CryptoKit)
    import CryptoKit
    import LatchkeyCoding
    import Security

    // The Security framework takes RSA keys as PKCS #1, and curve keys as X9.63: the point, then any scalar.
    extension Apple.Key {
        private static let rsaAlgorithm = DER.sequence([.oid(1, 2, 840, 113_549, 1, 1, 1), .null])

        init?(_ material: PublicKey.Material) {
            switch material {
            case .elliptic(let curve, let point):
                guard Self.isOnCurve(point, curve) else { return nil }
                self.init(external: point, curve: curve, isPrivate: false)
            case .rsa:
                self.init(external: material.subjectPublicKey, curve: nil, isPrivate: false)
            case .edwards(let curve, let point):
                guard curve == .ed25519, let key = try? Curve25519.Signing.PublicKey(rawRepresentation: point) else {
                    return nil
                }
                self.init(storage: .edwardsPublic(key), curve: nil)
            }
        }

        /// Reads PKCS #8.
        init?(privateDER: [UInt8]) {
            guard let parts = try? DER(decoding: privateDER).children(atLeast: 3),
                let inner = try? parts[2].content(.octetString)
            else { return nil }
            if parts[1] == Self.rsaAlgorithm {
                self.init(external: inner, curve: nil, isPrivate: true)
            } else if let curve = Curve.allCases.first(where: { Self.algorithm(of: $0) == parts[1] }) {
                guard
                    let pair = try? Self.pair(DER(decoding: inner).children(atLeast: 2)[1].content(.octetString), curve)
                else { return nil }
                self.init(external: Array(pair), curve: curve, isPrivate: true)
            } else {
                guard parts[1] == .sequence([EdwardsCurve.ed25519.oid]),
                    let key = try? Curve25519.Signing.PrivateKey(
                        rawRepresentation: DER(decoding: inner).content(.octetString))
                else { return nil }
                self.init(storage: .edwardsPrivate(key), curve: nil)
            }
        }

        init(generating kind: PrivateKey.Kind) throws {
            func generate(_ curve: Curve?, bits: Int?) -> Self? {
                var attributes = Self.attributes(curve)
                attributes[kSecAttrKeySizeInBits as String] = bits
                guard bits != nil, let key = SecKeyCreateRandomKey(attributes as CFDictionary, nil) else { return nil }
                return Self(storage: .system(key), curve: curve)
            }
            self = try Apple.attempt("key generation") {
                switch kind {
                case .elliptic(let curve): generate(curve, bits: [.p256: 256, .p384: 384, .p521: 521][curve])
                case .rsa(let bits): generate(nil, bits: bits)
                case .edwards(.ed25519): Self(storage: .edwardsPrivate(Curve25519.Signing.PrivateKey()), curve: nil)
                case .edwards(.ed448): nil
                }
            }
        }

        func spki() throws -> [UInt8] {
            switch storage {
            case .system(let key):
                let bytes = try Self.export(SecKeyCopyPublicKey(key))
                return try (curve.map { try PublicKey(.elliptic($0, point: bytes)) } ?? PublicKey(pkcs1: bytes)).spki
            case .edwardsPublic(let key):
                return try PublicKey(.edwards(.ed25519, point: Array(key.rawRepresentation))).spki
            case .edwardsPrivate(let key): return try Self(storage: .edwardsPublic(key.publicKey), curve: nil).spki()
            }
        }

        func pkcs8() throws -> [UInt8] {
            func wrap(_ algorithm: DER, _ key: [UInt8]) -> [UInt8] {
                DER.sequence([.integer(magnitude: []), algorithm, DER(.octetString, key)]).encoded
            }
            switch storage {
            case .system(let key):
                guard let curve else { return wrap(Self.rsaAlgorithm, try Self.export(key)) }
                let scalar = DER(.octetString, try Self.export(key).suffix(curve.coordinateByteCount))
                return wrap(Self.algorithm(of: curve), DER.sequence([.integer(magnitude: [1]), scalar]).encoded)
            case .edwardsPrivate(let key):
                return wrap(
                    .sequence([EdwardsCurve.ed25519.oid]), DER(.octetString, Array(key.rawRepresentation)).encoded)
            case .edwardsPublic: throw CryptoFailure("key encoding")
            }
        }

        private init?(external: [UInt8], curve: Curve?, isPrivate: Bool) {
            var attributes = Self.attributes(curve)
            attributes[kSecAttrKeyClass as String] = isPrivate ? kSecAttrKeyClassPrivate : kSecAttrKeyClassPublic
            guard let key = SecKeyCreateWithData(Data(external) as CFData, attributes as CFDictionary, nil) else {
                return nil
            }
            self.init(storage: .system(key), curve: curve)
        }

        private static func attributes(_ curve: Curve?) -> [String: Any] {
            [kSecAttrKeyType as String: curve == nil ? kSecAttrKeyTypeRSA : kSecAttrKeyTypeECSECPrimeRandom]
        }

        private static func algorithm(of curve: Curve) -> DER { .sequence([.oid(1, 2, 840, 10045, 2, 1), curve.oid]) }

        private static func export(_ key: SecKey?) throws -> [UInt8] {
            try Apple.attempt("key encoding") {
                key.flatMap { SecKeyCopyExternalRepresentation($0, nil) }.map { Array($0 as Data) }
            }
        }

        /// The Security framework tells curves by size alone, and would take secp256k1 for P-256.
        private static func isOnCurve(_ point: [UInt8], _ curve: Curve) -> Bool {
            switch curve {
            case .p256: (try? P256.Signing.PublicKey(x963Representation: point)) != nil
            case .p384: (try? P384.Signing.PublicKey(x963Representation: point)) != nil
            case .p521: (try? P521.Signing.PublicKey(x963Representation: point)) != nil
            case .secp256k1: false
            }
        }

        private static func pair(_ scalar: [UInt8], _ curve: Curve) throws -> Data? {
            switch curve {
            case .p256: try P256.Signing.PrivateKey(rawRepresentation: scalar).x963Representation
            case .p384: try P384.Signing.PrivateKey(rawRepresentation: scalar).x963Representation
            case .p521: try P521.Signing.PrivateKey(rawRepresentation: scalar).x963Representation
            case .secp256k1: nil
            }
        }
    }
#endif
