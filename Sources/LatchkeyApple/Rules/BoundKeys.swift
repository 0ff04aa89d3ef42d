import LatchkeyCoding
import LatchkeyCore

/// The keys that App Attest vouches for, apart from the others in a `KeyStore`, which cannot list what it holds.
struct BoundKeys: Sendable {
    private static let itemName = "attested-keys"
    private static let version: Int64 = 1

    let keys: any KeyStore
    let store: any StateStore

    /// The name is listed first, so that a crash leaves no key that nothing lists.
    func create(_ name: String) async throws -> any SigningKey {
        try await store.withLock(Self.itemName) {
            let listed = try await names().filter { $0 != name } + [name]
            try await store.write(
                Self.itemName, JSON.Object(["version": Self.version, "names": listed]).json.serialized)
            return try await keys.createKey(named: "attested." + name)
        }
    }

    func key(_ name: String) async throws -> (any SigningKey)? { try await keys.key(named: "attested." + name) }
    func delete(_ name: String) async throws { try await keys.deleteKey(named: "attested." + name) }

    func deleteAll() async throws {
        try await store.withLock(Self.itemName) {
            for name in try await names() { try await delete(name) }
            try await store.write(Self.itemName, nil)
        }
    }

    private func names() async throws -> [String] {
        try await store.readVersioned(Self.itemName, version: Self.version)?.optional("names", .strings)
            ?? []
    }
}
