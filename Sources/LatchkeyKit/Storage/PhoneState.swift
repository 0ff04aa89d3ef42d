import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// What one client keeps about this device: the device key, and a small record.
struct PhoneState: Sendable {
    struct Record: Sendable {
        var reportedID = UUID().uuidString.lowercased()
        var push: PushAddress?
        /// The UAF keys that belong to the device. The app may have made others through the UAF API.
        var keyIDs = Set<[UInt8]>()
    }

    private static let version: Int64 = 1

    private let store: any StateStore
    private let keys: any KeyStore
    private let name: String

    init(_ storage: ClientStorage) {
        store = storage.store
        keys = storage.keys
        name = "phone." + storage.deviceSlot
    }

    func deviceKey() async throws -> (any SigningKey)? { try await keys.key(named: name) }
    func createDeviceKey() async throws { _ = try await keys.createKey(named: name) }
    func deleteDeviceKey() async throws { try await keys.deleteKey(named: name) }

    func record() async throws -> Record {
        var record = Record()
        guard let stored = try await store.readVersioned(name, version: Self.version) else { return record }
        record.reportedID = stored["reported_id"]?.string ?? record.reportedID
        record.push = stored["push"]?.object.flatMap { try? PushAddress(json: $0) }
        record.keyIDs = Set((try? stored.optional("key_ids", .list(of: .bytes))) ?? [])
        return record
    }

    /// Only inside `exclusively`.
    @discardableResult
    func update(_ change: (inout Record) throws -> Void) async throws -> Record {
        var record = try await record()
        try change(&record)
        let stored = JSON.Object([
            "version": Self.version, "reported_id": record.reportedID, "push": record.push,
            "key_ids": record.keyIDs.map(\.base64URL).sorted(),
        ])
        try await store.write(name, stored.json.serialized)
        return record
    }

    /// Keeps a clean-up, also one in an app extension, from deleting a key whose enrolment is under way.
    func exclusively<Value: Sendable>(_ body: @Sendable () async throws -> Value) async throws -> Value {
        try await store.withLock(name, body)
    }
}
