import LatchkeyApple
import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import TestSupport
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// What the SDK needs of every `StateStore` and `KeyStore`.
final class StoreContractTests: Sendable {
    #if canImport(Darwin)
        /// The Keychain and the Secure Enclave need a signed host app, which `swift test` does not have.
        static let hasKeychain = ProcessInfo.processInfo.environment["LATCHKEY_SIGNED_HOST"] != nil
    #elseif canImport(Security)
        static let hasKeychain = true
    #else
        static let hasKeychain = false
    #endif
    static let kinds = ["memory", "file"] + (hasKeychain ? ["apple"] : [])

    let folder: TemporaryFolder

    init() throws { folder = try TemporaryFolder() }

    private func stores(_ kind: String) -> (state: any StateStore, keys: any KeyStore) {
        #if canImport(Security)
            let keychain = KeychainStore(service: folder.path)
            if kind == "apple" { return (keychain, SecureEnclaveKeyStore(store: keychain)) }
        #endif
        let state: any StateStore = kind == "file" ? FileStateStore(folder: folder.path) : MemoryStateStore()
        return (state, SoftwareKeyStore(store: state))
    }

    @Test(arguments: kinds) func itemsAreReplacedAndRemoved(kind: String) async throws {
        let store = stores(kind).state
        try await store.write("Item", [9])
        for value in [nil, [1], Random.bytes(20_000), [2], nil, nil] {
            try await store.write("item", value)
            #expect(try await store.read("item") == value)
        }
        #expect(try await store.read("Item") == [9])
        try await store.write("Item", nil)
    }

    @Test(arguments: kinds) func aLockExcludesAndSurvivesAnError(kind: String) async throws {
        let (store, count) = (stores(kind).state, Locked(0))
        await withTaskGroup(of: Void.self) { group in
            for _ in 0..<10 {
                group.addTask {
                    try? await store.withLock("count") {
                        let seen = count.withLock { $0 }
                        _ = try await store.read("item")
                        await Task.yield()
                        count.withLock { $0 = seen + 1 }
                        throw CancellationError()
                    }
                }
            }
        }
        #expect(count.withLock { $0 } == 10)
    }

    @Test(arguments: kinds) func keysAreFoundReplacedAndDeleted(kind: String) async throws {
        let keys = stores(kind).keys
        let (old, new) = try await (keys.createKey(named: "key").publicKey, keys.createKey(named: "key").publicKey)
        let signature = try #require(try await keys.key(named: "key")?.signature(of: [1]))
        #expect([old, new].map { $0.isValidSignature(signature, of: [1], scheme: .ecdsa(.sha256)) } == [false, true])
        #expect(keys.isHardwareBacked == (kind == "apple"))
        for _ in 0..<2 { try await keys.deleteKey(named: "key") }
        #expect(try await keys.key(named: "key") == nil)
    }
}
