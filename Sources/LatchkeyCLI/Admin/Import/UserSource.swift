import LatchkeyCore

/// A file of users, read a line at a time.
protocol UserSource {
    /// Where the last row, or the last error, was.
    var line: Int { get }
    /// The columns that mean nothing here. Their values never leave this machine.
    var ignored: Set<String> { get }
    var remainingCount: Int { get }

    /// Throws `MalformedInput` for one bad line, and can be called again.
    mutating func next() throws -> ImportRow?
}

enum UserFile {
    static let maximumByteCount = 2 << 30

    /// The content tells the format, whatever the file is called.
    static func source(in raw: [UInt8]) throws -> any UserSource {
        guard !raw.starts(with: "PK\u{3}\u{4}".utf8), !raw.starts(with: [0xD0, 0xCF, 0x11, 0xE0]) else {
            throw MalformedInput("it is a workbook or an archive; save it as CSV")
        }
        let bytes = try TextFile.decode(raw).bytes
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
}
