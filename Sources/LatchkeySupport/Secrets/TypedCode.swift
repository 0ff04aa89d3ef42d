import LatchkeyCoding
import LatchkeyCrypto

/// A random code that a person reads and types, in groups of four. Case, spaces and hyphens do not matter.
package struct TypedCode: Sendable {
    /// No vowels, so that it spells no word (RFC 8628 section 6.1). About 34 bits.
    package static let userCode = TypedCode(purpose: "user code", alphabet: "BCDFGHJKLMNPQRSTVWXZ".bytes, length: 8)
    /// No characters that look alike. About 99 bits.
    package static let recovery = TypedCode(
        purpose: "recovery code", alphabet: "23456789ABCDEFGHJKMNPQRSTUVWXYZ".bytes, length: 20)

    private let purpose: String
    private let alphabet: [UInt8]
    private let length: Int

    package func generate() -> String {
        var characters: [UInt8] = []
        while characters.count < length {
            // Bytes past the last whole round of the alphabet are dropped, or its first letters would be likelier.
            characters += Random.bytes(length).map(Int.init).filter { $0 < 256 - 256 % alphabet.count }.map {
                alphabet[$0 % alphabet.count]
            }
        }
        return tidied(String(decoding: characters.prefix(length), as: UTF8.self))
    }

    package func tidied(_ typed: String) -> String {
        let characters = typed.utf8.filter { $0.isASCIILetter || $0.isASCIIDigit }
        return stride(from: 0, to: characters.count, by: 4)
            .map { String(decoding: characters[$0...].prefix(4), as: UTF8.self).uppercased() }.joined(separator: "-")
    }

    /// Keyed, so that a copy of the database is not enough to search for the code.
    package func hash(_ typed: String, with keyedHash: KeyedHash) -> [UInt8] {
        keyedHash.hash(purpose, tidied(typed))
    }
}
