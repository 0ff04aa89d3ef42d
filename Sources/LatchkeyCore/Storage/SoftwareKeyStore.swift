import LatchkeyCrypto

/// Keys kept as items of a `StateStore`. Whoever can read that store can copy them.
public struct SoftwareKeyStore: KeyStore {
    private let store: any StateStore

    public init(store: any StateStore) {
        self.store = store
    }

    public var isHardwareBacked: Bool { false }

    public func createKey(named name: String) async throws -> any SigningKey {
        let key = try PrivateKey(generating: .p256)
        try await store.write("key." + name, key.pkcs8())
        return key
    }

    public func key(named name: String) async throws -> (any SigningKey)? {
        try await store.read("key." + name).map(PrivateKey.init(pkcs8:))
    }

    public func deleteKey(named name: String) async throws {
        try await store.write("key." + name, nil)
    }
}

extension PrivateKey: SigningKey {
    package func signature(of message: [UInt8]) throws -> [UInt8] {
        try signature(of: message, scheme: .ecdsa(.sha256))
    }
}
