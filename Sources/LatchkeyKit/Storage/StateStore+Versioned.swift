import LatchkeyCoding
import LatchkeyCore

extension StateStore {
    /// Nil when the item is absent or damaged. One of a newer version is an error, so that nothing overwrites it.
    package func readVersioned(_ name: String, version: Int64) async throws -> JSON.Object? {
        guard let bytes = try await read(name), let item = try? JSON.Object(parsing: bytes) else { return nil }
        guard item["version"]?.integer ?? 0 <= version else {
            throw LatchkeyError(.newerStorage, "the saved sign-in was written by a newer version of Latchkey")
        }
        return item
    }
}
