import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Reads text in UTF-8, or in the encoding that a file's byte order mark names. No encoding is ever guessed.
///
/// In the text that it gives, every line ends in a line feed alone.
package enum TextFile {
    package static let maximumByteCount = 256 << 20

    /// - Parameter advice: What the error says to do about a file in another encoding.
    /// - Throws: `SystemFailure` if the file cannot be read or is too large, and `MalformedInput` if it is not text.
    package static func read(
        _ path: String, limit: Int = maximumByteCount, advice: String = "save it as UTF-8"
    ) throws -> String {
        do {
            // Foundation reads only regular files, so a pipe has to carry UTF-8.
            guard try SystemFile.isRegular(path, limit: limit) else {
                return try decode(SystemFile.read(path, limit: limit), advice: advice)
            }
            var encoding = String.Encoding.utf8
            return try normalized(String(contentsOfFile: path, usedEncoding: &encoding), advice: advice)
        } catch let error as MalformedInput {
            throw MalformedInput("cannot read \(path): \(error.reason)")
        } catch is CocoaError {
            throw MalformedInput(
                "cannot read \(path): it is neither valid UTF-8 nor valid UTF-16 with a byte order mark; \(advice)")
        }
    }

    /// Takes UTF-8 that comes from no file, such as the body of a reply.
    package static func decode(_ bytes: [UInt8], advice: String = "convert it to UTF-8") throws -> String {
        let text = String(decoding: bytes, as: UTF8.self)
        guard text.utf8.elementsEqual(bytes) else { throw MalformedInput("it is not valid UTF-8; \(advice)") }
        return try normalized(text, advice: advice)
    }

    private static func normalized(_ text: String, advice: String) throws -> String {
        guard !text.utf8.contains(0) else {
            throw MalformedInput("it has zero bytes, so it is not text or is UTF-16 with no byte order mark; \(advice)")
        }
        guard text.isStreamSafe else { throw MalformedInput("it has over 30 combining marks in a row") }
        let unmarked = String(text.unicodeScalars.drop { $0 == "\u{FEFF}" })
        return withLineFeeds(unmarked)
    }

    private static func withLineFeeds(_ text: String) -> String {
        guard text.utf8.contains(0x0D) else { return text }
        let bytes = text.bytes
        let lines = bytes.indices.compactMap { index -> UInt8? in
            guard bytes[index] == 0x0D else { return bytes[index] }
            return index + 1 < bytes.count && bytes[index + 1] == 0x0A ? nil : 0x0A
        }
        return String(decoding: lines, as: UTF8.self)
    }
}
