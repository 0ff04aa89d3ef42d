import LatchkeyCoding
import LatchkeyCore

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// A text encoding that the user has named, such as windows-1251. The system's iconv converts it.
struct NamedEncoding {
    private static let lineFeed = UInt8(ascii: "\n")
    private static let utf8Mark = "\u{FEFF}".bytes

    let name: String

    /// Nil for a name that iconv does not know.
    init?(_ name: String) {
        // To iconv no name means the locale's encoding, and a suffix such as //IGNORE means that errors are skipped.
        guard !name.isEmpty, !name.utf8.contains(UInt8(ascii: "/")), let converter = Self.open(name) else { return nil }
        iconv_close(converter)
        self.name = name
    }

    /// Throws at the first byte that is not valid in this encoding. Nothing is replaced or left out.
    func convertToUTF8(_ bytes: [UInt8]) throws -> [UInt8] {
        guard let converter = Self.open(name) else { throw SystemFailure("convert from \(name)") }
        defer { iconv_close(converter) }
        var input = bytes
        var output: [UInt8] = []
        let isValid = input.withUnsafeMutableBytes { input in
            var next = input.baseAddress?.assumingMemoryBound(to: CChar.self)
            var leftCount = input.count
            // The call without input gives up a last letter that was held back in case an accent followed.
            return Self.convert(&next, &leftCount, with: converter, into: &output)
                && Self.convert(nil, nil, with: converter, into: &output)
        }
        guard isValid else {
            let line = output.count { $0 == Self.lineFeed } + 1
            throw MalformedInput("line \(line) has bytes that are not valid in \(name)")
        }
        if bytes.starts(with: Self.utf8Mark), !output.starts(with: Self.utf8Mark) {
            throw MalformedInput("its byte order mark says that it is UTF-8, not \(name); leave out --encoding")
        }
        return output
    }

    private static func open(_ name: String) -> iconv_t? {
        let converter = iconv_open("UTF-8", name)
        return converter == iconv_t(bitPattern: -1) ? nil : converter
    }

    /// Whether all of the input was valid.
    private static func convert(
        _ input: UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>?, _ leftCount: UnsafeMutablePointer<Int>?,
        with converter: iconv_t, into output: inout [UInt8]
    ) -> Bool {
        withUnsafeTemporaryAllocation(of: CChar.self, capacity: 1 << 16) { chunk in
            while true {
                var end = chunk.baseAddress
                var room = chunk.count
                let isDone = iconv(converter, input, leftCount, &end, &room) >= 0
                let isChunkFull = !isDone && errno == E2BIG
                output += UnsafeRawBufferPointer(chunk).dropLast(room)
                if !isChunkFull { return isDone }
            }
        }
    }
}
