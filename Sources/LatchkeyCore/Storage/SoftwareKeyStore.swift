/// Keys kept as items of a `StateStore`. Whoever can read that store can copy them.
public struct SoftwareKeyStore: KeyStore {
    private let storage: any StateStore

    public init(storage: any StateStore) {
        self.storage = storage
    }

    public var isHardwareBacked: Bool { false }

    public func createKey(named name: String) async throws -> any SigningKey {
        let key = try PrivateKey(generating: .p256)
        try await storage.write("key." + name, key.pkcs8())
        return key
    }

    public func key(named name: String) async throws -> (any SigningKey)? {
        try await storage.read("key." + name).map(PrivateKey.init(pkcs8:))
    }

    public func deleteKey(named name: String) async throws {
        try await storage.write("key." + name, nil)
    }
}

extension PrivateKey: SigningKey {
    package func signature(of message: [UInt8]) throws -> [UInt8] {
        try signature(of: message, scheme: .ecdsa(.sha256))
    }
}
