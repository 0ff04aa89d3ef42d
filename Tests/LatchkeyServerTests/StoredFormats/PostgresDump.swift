import Foundation
import Testing

/// A PostgreSQL database as `Scripts/dump-fixture.sh` has written it down.
struct PostgresDump {
    let path: String

    /// By psql, so that no code of this version has a part in what the server then finds.
    func load(into url: String, schema: String) async throws {
        let psql = Process()
        psql.executableURL = URL(fileURLWithPath: "/usr/bin/env")
        psql.arguments = [
            "psql", "--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1", "--output=/dev/null",
            "--command=CREATE SCHEMA \"\(schema)\"; SET search_path = \"\(schema)\"", "--file=" + path, url,
        ]
        let status: Int32 = try await withCheckedThrowingContinuation { continuation in
            psql.terminationHandler = { continuation.resume(returning: $0.terminationStatus) }
            do { try psql.run() } catch { continuation.resume(throwing: error) }
        }
        try #require(status == 0, "psql did not load \(path)")
    }
}
