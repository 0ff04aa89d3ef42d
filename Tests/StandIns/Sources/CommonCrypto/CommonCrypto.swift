// swift-format-ignore-file: AlwaysUseLowerCamelCase, OneVariableDeclarationPerLine

internal import ReferenceCrypto
@_exported import StandInSupport

public typealias CCOperation = UInt32
public typealias CCAlgorithm = UInt32
public typealias CCOptions = UInt32
public typealias CCPBKDFAlgorithm = UInt32
public typealias CCPseudoRandomAlgorithm = UInt32

public let kCCSuccess = 0, kCCEncrypt = 0, kCCDecrypt = 1, kCCAlgorithmAES = 0, kCCOptionPKCS7Padding = 1
public let kCCBlockSizeAES128 = 16, kCCPBKDF2 = 2
public let kCCPRFHmacAlgSHA1 = 1, kCCPRFHmacAlgSHA256 = 3, kCCPRFHmacAlgSHA384 = 4, kCCPRFHmacAlgSHA512 = 5

private func bytes(_ start: UnsafeRawPointer?, _ count: Int) -> [UInt8] {
    Array(UnsafeRawBufferPointer(start: start, count: count))
}

public func CCCrypt(
    _ operation: CCOperation, _ algorithm: CCAlgorithm, _ options: CCOptions, _ key: UnsafeRawPointer?,
    _ keyLength: Int,
    _ iv: UnsafeRawPointer?, _ dataIn: UnsafeRawPointer?, _ dataInLength: Int, _ dataOut: UnsafeMutableRawPointer?,
    _ dataOutAvailable: Int, _ dataOutMoved: UnsafeMutablePointer<Int>?
) -> Int32 {
    let run = operation == kCCEncrypt ? AES.CBC.encrypt : AES.CBC.decrypt
    guard
        let output = try? run(
            bytes(dataIn, dataInLength), bytes(key, keyLength), bytes(iv, 16), options == kCCOptionPKCS7Padding),
        output.count <= dataOutAvailable
    else { return -4300 }
    dataOut?.copyMemory(from: output, byteCount: output.count)
    dataOutMoved?.pointee = output.count
    return 0
}

public func CCKeyDerivationPBKDF(
    _ algorithm: CCPBKDFAlgorithm, _ password: UnsafePointer<CChar>?, _ passwordLength: Int,
    _ salt: UnsafePointer<UInt8>?,
    _ saltLength: Int, _ function: CCPseudoRandomAlgorithm, _ rounds: UInt32,
    _ derivedKey: UnsafeMutablePointer<UInt8>?,
    _ derivedKeyLength: Int
) -> Int32 {
    let hashes: [UInt32: Hash] = [1: .insecureSHA1, 3: .sha256, 4: .sha384, 5: .sha512]
    guard
        let key = try? hashes[function]?.pbkdf2(
            bytes(password, passwordLength), salt: bytes(salt, saltLength), rounds: Int(rounds),
            byteCount: derivedKeyLength)
    else { return -4300 }
    derivedKey?.update(from: key, count: key.count)
    return 0
}

/// Darwin's own, which CommonCrypto brings with it.
public func timingsafe_bcmp(_ left: UnsafeRawPointer?, _ right: UnsafeRawPointer?, _ count: Int) -> Int32 {
    bytes(left, count) == bytes(right, count) ? 0 : 1
}
