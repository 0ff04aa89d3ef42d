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
    static let text = "Zoë петрова\nb\n"
    static let marked = "\u{FEFF}" + text
    static let savedForms: [[UInt8]] = [
        text.bytes, marked.bytes, ("\u{FEFF}" + marked).bytes, "Zoë петрова\r\nb\r\n".bytes, "Zoë петрова\rb\r".bytes,
        marked.utf16.flatMap(\.littleEndianBytes), marked.utf16.flatMap(\.bigEndianBytes),
    ]

    private let folder: TemporaryFolder
    private var path: String { folder.path + "/file" }

    init() throws {
        folder = try TemporaryFolder()
    }

    @Test(arguments: savedForms)
    func everySavedFormGivesTheSameText(bytes: [UInt8]) throws {
        try SystemFile.createIfMissing(path, contents: bytes)
        #expect(try TextFile.read(path).bytes == Self.text.bytes)
    }

    @Test(arguments: ["", "efbbbf", "fffe"])
    func anEmptyFileIsEmptyText(hex: String) throws {
        try SystemFile.createIfMissing(path, contents: [UInt8](hex: hex))
        #expect(try TextFile.read(path) == "")
    }

    /// The first is петрова in windows-1251, and the last is UTF-16 without a mark.
    @Test(arguments: [
        ("efe5f2f0eee2e0", "neither valid UTF-8"), ("efbbbf61ff", "neither valid UTF-8"),
        ("fffe610062", "nor valid UTF-16"), ("fffe00d86200", "nor valid UTF-16"), ("61006200", "zero bytes"),
    ])
    func noEncodingIsGuessed(hex: String, cause: String) throws {
        try SystemFile.createIfMissing(path, contents: [UInt8](hex: hex))
        let error = try #require(throws: MalformedInput.self) { try TextFile.read(path) }
        #expect(error.reason.hasPrefix("cannot read \(path): "))
        #expect(error.reason.contains(cause))
        #expect(error.reason.hasSuffix("save it as UTF-8"))
        #expect(throws: MalformedInput.self) { try TextFile.decode([UInt8](hex: hex)) }
    }

    @Test func aFileOverTheLimitIsRefused() throws {
        try SystemFile.createIfMissing(path, contents: "12345".bytes)
        #expect(try TextFile.read(path, limit: 5) == "12345")
        let error = try #require(throws: SystemFailure.self) { try TextFile.read(path, limit: 4) }
        #expect(error.description == "cannot read \(path): File too large")
    }

    @Test func aMissingFileOrAFolderGivesTheSystemsCause() {
        let missing = #expect(throws: SystemFailure.self) { try TextFile.read(path) }
        #expect(missing?.description == "cannot read \(path): No such file or directory")
        let error = #expect(throws: SystemFailure.self) { try TextFile.read(folder.path) }
        #expect(error?.description == "cannot read \(folder.path): Is a directory")
    }

    @Test func aNewFileIsPrivateAndNeverReplacesAnother() throws {
        try SystemFile.createIfMissing(path, contents: "first".bytes)
        try SystemFile.createIfMissing(path, contents: "second".bytes)
        #expect(try TextFile.read(path) == "first")
        #expect(try FileManager.default.attributesOfItem(atPath: path)[.posixPermissions] as? UInt == 0o600)
        #expect(try FileManager.default.contentsOfDirectory(atPath: folder.path) == ["file"])
    }
}
