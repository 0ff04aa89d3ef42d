import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Other people's test data, which is kept outside the repository.
///
///     @Test(.needsVectors, arguments: Vectors.names(in: "oauth"))
package enum Vectors {
    package static let folder =
        ProcessInfo.processInfo.environment["LATCHKEY_VECTORS"] ?? Repository.root + "/../shared/vectors"

    package static var arePresent: Bool { FileManager.default.fileExists(atPath: folder) }

    /// The JSON files of a subfolder, as paths for `json(_:)`.
    package static func names(in subfolder: String) -> [String] {
        let files = (try? FileManager.default.contentsOfDirectory(atPath: "\(folder)/\(subfolder)")) ?? []
        return files.filter { $0.hasSuffix(".json") }.sorted().map { "\(subfolder)/\($0)" }
    }

    package static func bytes(_ path: String) throws -> [UInt8] {
        Array(try Data(contentsOf: URL(fileURLWithPath: "\(folder)/\(path)")))
    }

    package static func json(_ path: String) throws -> JSON {
        try JSON(parsing: bytes(path))
    }
}
