import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// The keys of a simulated device, as one item of a `StateStore`.
struct SimulatedKeystore: Sendable {
    private static let itemName = "simulated-device"

    let store: any StateStore
    /// Reading a key takes longer than ten signatures by it.
    private let recentKeys = Locked<[(pkcs8: [UInt8], key: PrivateKey)]>([])

    init(store: any StateStore) {
        self.store = store
    }

    func key(_ name: String) async throws -> PrivateKey? {
        try await update { try $0.optional("key." + name, .bytes).map(parsed) }
    }

    /// Stores the key, or deletes it when given nil.
    func setKey(_ name: String, _ key: PrivateKey?) async throws {
        try await update { $0["key." + name] = try key?.pkcs8().base64URL.json }
    }

    /// Uses the hardware key, and gives `body` the number of earlier uses.
    func useHardwareKey<Result: Sendable>(_ tag: String, _ body: @Sendable (PrivateKey, UInt32) throws -> Result)
        async throws -> Result
    {
        try await update { record in
            guard let key = try record.optional("hardware." + tag, .bytes) else {
                throw PlatformAttestationError(.keyLost, "the device has no hardware key with this tag")
            }
            let uses = UInt32(clamping: try record.optional("uses." + tag, .integer) ?? 0)
            record["uses." + tag] = .integer(Int64(uses) + 1)
            return try body(parsed(key), uses)
        }
    }

    func addHardwareKey(_ tag: String, _ key: PrivateKey) async throws {
        try await update { $0["hardware." + tag] = try key.pkcs8().base64URL.json }
    }

    /// A number that the device keeps for life, as it would its attestation key.
    func serial() async throws -> [UInt8] {
        try await update { record in
            let serial = try record.optional("serial", .bytes) ?? [0x40] + Random.bytes(9)
            record["serial"] = serial.base64URL.json
            return serial
        }
    }

    func deleteAllKeys() async throws {
        try await update { $0 = JSON.Object(["serial": $0["serial"]]) }
    }

    private func parsed(_ pkcs8: [UInt8]) throws -> PrivateKey {
        if let known = recentKeys.withLock({ $0.first { $0.pkcs8 == pkcs8 } }) { return known.key }
        let key = try PrivateKey(pkcs8: pkcs8)
        recentKeys.withLock { $0 = [(pkcs8, key)] + $0.prefix(3) }
        return key
    }

    private func update<Result: Sendable>(_ body: @Sendable (inout JSON.Object) throws -> Result) async throws -> Result
    {
        try await store.updateRecord(Self.itemName, body)
    }
}

extension StateStore {
    /// Changes a versioned JSON item under its lock. Nothing is written when `body` throws or changes nothing.
    func updateRecord<Result: Sendable>(_ name: String, _ body: @Sendable (inout JSON.Object) throws -> Result)
        async throws -> Result
    {
        try await withLock(name) {
            let stored = try await read(name).map { try JSON.Object(parsing: $0) } ?? JSON.Object(["version": 1])
            guard stored["version"] == .integer(1) else {
                throw MalformedInput("another version of Latchkey wrote the item \(name)")
            }
            var record = stored
            let result = try body(&record)
            record["version"] = .integer(1)
            if record != stored { try await write(name, record.json.serialized) }
            return result
        }
    }
}
