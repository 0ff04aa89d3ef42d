import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyKit
import TestSupport
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

final class FileStateStoreTests: Sendable {
    let folder: TemporaryFolder

    init() throws { folder = try TemporaryFolder() }

    private func mode(_ path: String) throws -> UInt? {
        try FileManager.default.attributesOfItem(atPath: path)[.posixPermissions] as? UInt
    }

    @Test func itemsArePrivateAndStayInTheFolder() async throws {
        let path = folder.path + "/a/b"
        let store = FileStateStore(folder: path)
        #expect(try await store.read("x") == nil && !FileManager.default.fileExists(atPath: path))
        let items = ["x": [1], "X": [], "../x": Random.bytes(40_000), "..": [2]]
        for (name, value) in items { try await store.write(name, value) }
        for (name, value) in items { #expect(try await FileStateStore(folder: path).read(name) == value) }
        let files = try FileManager.default.contentsOfDirectory(atPath: path)
        #expect(try files.map { try mode("\(path)/\($0)") } == Array(repeating: 0o600, count: 4))
        #expect(try mode(path) == 0o700)
        for _ in 0..<2 { try await store.write("x", nil) }
        #expect(try await store.read("x") == nil)
    }

    @Test func aFolderThatOthersCanWriteToIsRefused() async throws {
        try Data().write(to: URL(fileURLWithPath: folder.path + "/other"))
        try FileManager.default.setAttributes([.posixPermissions: 0o777], ofItemAtPath: folder.path)
        for path in [folder.path, folder.path + "/other"] {
            #expect(await failure { try await FileStateStore(folder: path).write("x", [1]) } == "Failure")
        }
        #expect(try mode(folder.path) == 0o777)
    }

    @Test func theLockExcludesOtherStoresAndWaitingCanBeCancelled() async throws {
        let path = folder.path
        try await withThrowingTaskGroup(of: Void.self) { group in
            for store in (0..<8).map({ _ in FileStateStore(folder: path) }) {
                group.addTask {
                    try await store.withLock("n") { try await store.write("n", (store.read("n") ?? []) + [1]) }
                }
            }
            try await group.waitForAll()
        }
        let store = FileStateStore(folder: path)
        #expect(try await store.read("n")?.count == 8)
        let outcome = try await store.withLock("n") {
            let waiter = Task { try await FileStateStore(folder: path).withLock("n") {} }
            waiter.cancel()
            return await failure { try await waiter.value }
        }
        #expect(outcome == "CancellationError")
    }
}
