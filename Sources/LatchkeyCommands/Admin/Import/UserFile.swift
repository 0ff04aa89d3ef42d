import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Opens a file of users. Its content tells the format, whatever the file is called.
enum UserFile {
    static let maximumByteCount = 2 << 30

    private static let workbookSignatures = ["PK\u{3}\u{4}".bytes, [0xD0, 0xCF, 0x11, 0xE0]]

    /// Without an encoding, the file must be UTF-8 or have a byte order mark.
    static func open(_ path: String, encoding: NamedEncoding?) throws -> any UserSource {
        guard try !isWorkbook(path) else {
            throw CommandFailure("cannot import \(path): it is a workbook or an archive; save it as CSV")
        }
        guard let encoding else {
            let advice = "save it as UTF-8, or name its encoding, as in --encoding windows-1252"
            let text = try TextFile.read(path, limit: maximumByteCount, advice: advice)
            return try naming(path) { try source(in: text) }
        }
        return try naming(path) {
            let utf8 = try encoding.convertToUTF8(SystemFile.read(path, limit: maximumByteCount))
            return try source(in: TextFile.decode(utf8, advice: "check that it is in \(encoding.name)"))
        }
    }

    /// Takes text as `TextFile` gives it.
    static func source(in text: String) throws -> any UserSource {
        let bytes = text.bytes
        let start = bytes.lazy.filter { $0 > 0x20 }.prefix(2).map { $0 }
        guard let first = start.first else { throw MalformedInput("it is empty") }
        guard !start.elementsEqual("[{".utf8), !bytes.drop(while: { $0 <= 0x20 }).starts(with: "{\n".utf8) else {
            throw MalformedInput("it is a JSON document, not JSON Lines; put each user on one line, as jq -c does")
        }
        if first == UInt8(ascii: "{") { return JSONLinesUsers(bytes) }
        do {
            return try CSVUsers(bytes)
        } catch  where bytes.prefix(4096).firstRange(of: "\n{".utf8) != nil {
            // Something stands above JSON Lines, and is reported by its line.
            return JSONLinesUsers(bytes)
        }
    }

    /// A pipe is not looked into, since it can be read only once.
    private static func isWorkbook(_ path: String) throws -> Bool {
        guard try SystemFile.isRegular(path, limit: maximumByteCount),
            let content = try? Data(contentsOf: URL(fileURLWithPath: path), options: .alwaysMapped)
        else { return false }
        return workbookSignatures.contains { content.starts(with: $0) }
    }

    private static func naming(_ path: String, _ open: () throws -> any UserSource) throws -> any UserSource {
        do {
            return try open()
        } catch let error as MalformedInput {
            throw CommandFailure("cannot import \(path): \(error.reason)")
        }
    }
}
