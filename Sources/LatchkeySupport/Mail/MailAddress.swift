import LatchkeyCoding

/// An address that can stand in a command or a header as it is.
///
/// That is RFC 5321's Mailbox, without quoted names and address literals, and with the letters of every script
/// (RFC 6531). Those need a mail server with SMTPUTF8.
package struct MailAddress: Sendable, Equatable {
    private static let maximumLength = 254
    private static let symbols = "!#$%&'*+-/=?^_`{|}~"

    package let text: String
    package let domain: String

    package init(_ text: String) throws {
        let parts = text.split(atByte: "@", keepingEmpty: true)
        guard text.utf8.count <= Self.maximumLength, parts.count == 2, Self.isDotted(parts[0], allowing: Self.symbols),
            Self.isDotted(parts[1], allowing: "-")
        else { throw MalformedInput("it must be one address, like name@example.com, and nothing else") }
        self.text = text
        domain = parts[1]
    }

    private static func isDotted(_ text: String, allowing symbols: String) -> Bool {
        text.split(atByte: ".", keepingEmpty: true).allSatisfy { word in
            !word.isEmpty && word.unicodeScalars.allSatisfy { isPartOfAWord($0) || symbols.unicodeScalars.contains($0) }
        }
    }

    private static func isPartOfAWord(_ scalar: Unicode.Scalar) -> Bool {
        // What is not shown would let one address pass for another.
        guard !scalar.properties.isDefaultIgnorableCodePoint else { return false }
        return switch scalar.properties.generalCategory {
        case .uppercaseLetter, .lowercaseLetter, .titlecaseLetter, .modifierLetter, .otherLetter: true
        case .nonspacingMark, .spacingMark, .decimalNumber: true
        default: false
        }
    }
}
