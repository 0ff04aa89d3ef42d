import LatchkeyCoding
import LatchkeyCore
import TestSupport
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

@Suite struct TextFileTests {
    static let text = "Zoë €\nb\n"
    static let savedForms: [[UInt8]] = [
        text.bytes, [0xEF, 0xBB, 0xBF] + text.bytes, "Zoë €\r\nb\r\n".bytes, "Zoë €\rb\r".bytes,
        ("\u{FEFF}" + text).utf16.flatMap(\.littleEndianBytes), ("\u{FEFF}" + text).utf16.flatMap(\.bigEndianBytes),
        text.utf16.flatMap(\.littleEndianBytes), [0x5A, 0x6F, 0xEB, 0x20, 0x80, 0x0D, 0x0A, 0x62, 0x0D, 0x0A],
    ]

    @Test(arguments: savedForms)
    func everySavedFormGivesTheSameText(bytes: [UInt8]) throws {
        #expect(try TextFile.decode(bytes) == Self.text)
    }

    @Test(arguments: [[0xFF, 0xFE, 0x41], [0x41, 0x42, 0], [0xEF, 0xBB, 0xBF, 0xFF]] as [[UInt8]])
    func whatIsNotTextIsRefused(bytes: [UInt8]) {
        #expect(throws: MalformedInput.self) { try TextFile.decode(bytes) }
    }

    @Test func aNewFileIsPrivateAndNeverReplacesAnother() throws {
        let folder = try TemporaryFolder()
        let path = folder.path + "/secret"
        try SystemFile.createIfMissing(path, contents: "first".bytes)
        try SystemFile.createIfMissing(path, contents: "second".bytes)
        #expect(try TextFile.read(path) == "first")
        #expect(try FileManager.default.attributesOfItem(atPath: path)[.posixPermissions] as? UInt == 0o600)
        #expect(try FileManager.default.contentsOfDirectory(atPath: folder.path) == ["secret"])
    }
}
