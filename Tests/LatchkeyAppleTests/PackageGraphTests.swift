import Foundation
import LatchkeyCoding
import LatchkeyCore
import TestSupport
import Testing

#if os(Linux) || os(macOS)
    struct PackageGraphTests {
        private static let allowed: Set = [
            "Apple", "Kit", "SecurityKey", "UAF", "HTTPClient", "Core", "Crypto", "Coding",
        ]

        @Test func anIOSAppLinksNoCTargetAndNoServerCode() async throws {
            let targets = try await manifest().require("targets", .list(of: .object))
            var (reached, waiting) = (Set<String>(), ["LatchkeyApple", "LatchkeyKit"])
            while let name = waiting.popLast() {
                guard reached.insert(name).inserted else { continue }
                for dependency in targets.first(where: { $0["name"]?.string == name })?["dependencies"]?.array ?? [] {
                    let parts = try #require(dependency.object?.members.first?.value.array)
                    guard parts.last?["platformNames"]?.array?.contains(.string("ios")) ?? true else { continue }
                    waiting.append(try #require(parts.first?.string))
                }
            }
            #expect(reached == Set(Self.allowed.map { "Latchkey" + $0 }))
        }

        /// Every build that runs here has Glibc and FoundationEssentials, so no compiler would notice.
        @Test(arguments: allowed.sorted()) func whatIOSLacksIsImportedOnlyUnderItsOwnGuard(module: String) throws {
            let linuxOnly =
                try FileManager.default.contentsOfDirectory(atPath: Repository.root + "/Sources/System")
                + ["Glibc", "FoundationEssentials", "FoundationNetworking"]
            let files = try FileManager.default.subpathsOfDirectory(
                atPath: Repository.root + "/Sources/Latchkey" + module)
            #expect(!files.isEmpty && !files.contains { $0.hasSuffix(".c") })
            for file in files where file.hasSuffix(".swift") {
                let imports = Self.unguardedImports(in: try Repository.text("Sources/Latchkey\(module)/\(file)"))
                #expect(imports.filter(linuxOnly.contains) == [], "\(file)")
            }
        }

        @Test func theImportCheckTellsTheBranchesApart() {
            let source = "#if canImport(A)\n import A\n import B\n#else\n import A\n#endif\n@_exported import enum C.D"
            #expect(Self.unguardedImports(in: source) == ["B", "A", "C"])
        }

        private static func unguardedImports(in source: String) -> [String] {
            var conditions: [String] = []
            return source.split(atByte: "\n").map(\.trimmed).compactMap { line in
                if line.hasPrefix("#else") || line.hasPrefix("#endif") { conditions.removeLast() }
                if line.hasPrefix("#if") || line.hasPrefix("#else") { conditions.append(line) }
                let words = line.split(atByte: " ")
                guard !line.hasPrefix("//"), words.dropLast().suffix(2).contains("import"),
                    let name = words.last?.split(atByte: ".").first
                else { return nil }
                return conditions.contains { $0.hasSuffix("if canImport(\(name))") } ? nil : name
            }
        }

        private func manifest() async throws -> JSON.Object {
            let (scratch, process, output) = (try TemporaryFolder(), Process(), Pipe())
            process.executableURL = URL(fileURLWithPath: "/usr/bin/env")
            process.arguments = [
                "swift", "package", "--package-path", Repository.root, "--scratch-path", scratch.path, "dump-package",
            ]
            process.standardOutput = output
            try process.run()
            let text = await withCheckedContinuation { caller in
                Thread.detachNewThread { caller.resume(returning: output.fileHandleForReading.readDataToEndOfFile()) }
            }
            return try withExtendedLifetime(scratch) { try JSON.Object(parsing: text) }
        }
    }
#endif
