// swift-format-ignore-file: AlwaysUseLowerCamelCase, OneVariableDeclarationPerLine

import LatchkeyCoding
internal import ReferenceCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

public let kSecAttrKeyType = "type"
public let kSecAttrKeyTypeRSA = "42"
public let kSecAttrKeyTypeECSECPrimeRandom = "73"
public let kSecAttrKeyClass = "kcls"
public let kSecAttrKeyClassPublic = "0"
public let kSecAttrKeyClassPrivate = "1"
public let kSecAttrKeySizeInBits = "bsiz"

public final class SecKey {
    let publicKey: PublicKey
    let privateKey: PrivateKey?

    init(_ publicKey: PublicKey, _ privateKey: PrivateKey? = nil) {
        self.publicKey = publicKey
        self.privateKey = privateKey
    }

    convenience init(_ key: PrivateKey) { self.init(key.publicKey, key) }
}

public enum SecKeyAlgorithm {
    case ecdsaSignatureMessageX962SHA1, ecdsaSignatureMessageX962SHA256, ecdsaSignatureMessageX962SHA384,
        ecdsaSignatureMessageX962SHA512
    case rsaSignatureMessagePKCS1v15SHA1, rsaSignatureMessagePKCS1v15SHA256, rsaSignatureMessagePKCS1v15SHA384,
        rsaSignatureMessagePKCS1v15SHA512
    case rsaSignatureMessagePSSSHA1, rsaSignatureMessagePSSSHA256, rsaSignatureMessagePSSSHA384,
        rsaSignatureMessagePSSSHA512
    case ecdhKeyExchangeStandard

    var scheme: SignatureScheme {
        let name = "\(self)"
        let hash = Hash.allCases.first { name.hasSuffix("SHA\($0.byteCount * 8)") } ?? .insecureSHA1
        return name.hasPrefix("ecdsa") ? .ecdsa(hash) : name.contains("PSS") ? .rsaPSS(hash) : .rsaPKCS1(hash)
    }
}

private let curvesByBits: [Int: Curve] = [256: .p256, 384: .p384, 521: .p521]

public func SecKeyCreateRandomKey(_ parameters: CFDictionary, _ error: CFErrorOut) -> SecKey? {
    let bits = parameters[kSecAttrKeySizeInBits] as? Int ?? 0
    let isRSA = parameters[kSecAttrKeyType] as? String == kSecAttrKeyTypeRSA
    let kind: PrivateKey.Kind? = isRSA ? .rsa(bits: bits) : curvesByBits[bits].map { .elliptic($0) }
    return kind.flatMap { try? SecKey(PrivateKey(generating: $0)) }
}

public func SecKeyCreateWithData(_ keyData: CFData, _ attributes: CFDictionary, _ error: CFErrorOut) -> SecKey? {
    let (bytes, isPrivate) = (Array(keyData), attributes[kSecAttrKeyClass] as? String == kSecAttrKeyClassPrivate)
    if attributes[kSecAttrKeyType] as? String == kSecAttrKeyTypeRSA {
        return try? isPrivate ? SecKey(PrivateKey(pkcs8: bytes)) : SecKey(PublicKey(pkcs1: bytes))
    }
    let size = (bytes.count - 1) / (isPrivate ? 3 : 2)
    guard let curve = curvesByBits.values.first(where: { $0.coordinateByteCount == size }) else { return nil }
    return try? isPrivate
        ? SecKey(PrivateKey(curve: curve, scalar: bytes.suffix(size)))
        : SecKey(PublicKey(.elliptic(curve, point: bytes)))
}

public func SecKeyCopyPublicKey(_ key: SecKey) -> SecKey? { SecKey(key.publicKey) }

public func SecKeyCopyExternalRepresentation(_ key: SecKey, _ error: CFErrorOut) -> CFData? {
    guard let inner = try? key.privateKey.map({ try DER(decoding: $0.pkcs8()).children()[2].content }) else {
        return Data(key.publicKey.material.subjectPublicKey)
    }
    guard key.publicKey.curve != nil else { return Data(inner) }
    return try? Data(key.publicKey.material.subjectPublicKey + DER(decoding: inner).children()[1].content)
}

public func SecKeyCreateSignature(
    _ key: SecKey, _ algorithm: SecKeyAlgorithm, _ dataToSign: CFData, _ error: CFErrorOut
) -> CFData? {
    try? key.privateKey.map { Data(try $0.signature(of: Array(dataToSign), scheme: algorithm.scheme)) }
}

public func SecKeyVerifySignature(
    _ key: SecKey, _ algorithm: SecKeyAlgorithm, _ signedData: CFData, _ signature: CFData, _ error: CFErrorOut
) -> Bool {
    key.privateKey == nil
        && key.publicKey.isValidSignature(Array(signature), of: Array(signedData), scheme: algorithm.scheme)
}

public func SecKeyCopyKeyExchangeResult(
    _ privateKey: SecKey, _ algorithm: SecKeyAlgorithm, _ publicKey: SecKey, _ parameters: CFDictionary,
    _ error: CFErrorOut
) -> CFData? {
    try? privateKey.privateKey.map { Data(try $0.sharedSecret(with: publicKey.publicKey)) }
}
