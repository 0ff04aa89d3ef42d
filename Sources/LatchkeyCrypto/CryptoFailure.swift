/// The cryptographic backend could not do what was asked, or a ciphertext is not authentic.
package struct CryptoFailure: Error, CustomStringConvertible {
    package let description: String

    init(_ operation: String) {
        description = "\(operation) failed"
    }
}
