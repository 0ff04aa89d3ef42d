import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// The latest responses whose fate the client has not been told. They are stored, as the news may come after a restart.
struct UnsettledResponses: Sendable {
    struct Entry: Sendable {
        let digest: [UInt8]
        let operation: UAFOperation
        let appID: String
        let keys: [UAFKeyName]
    }

    private struct Record: StoredRecord {
        var entries: [Entry] = []

        init() {}

        init(json: JSON.Object) throws {
            entries = try json.require("responses", .list(of: .object)).map {
                try Entry(
                    digest: $0.require("digest", .bytes), operation: $0.require("op", .uafOperation),
                    appID: $0.require("app_id", .string),
                    keys: $0.require("keys", .list(of: .object)).map(UAFKeyName.init(json:)))
            }
        }

        var json: JSON.Object? {
            let responses = entries.map {
                JSON.Object([
                    "digest": $0.digest.base64URL, "op": $0.operation.rawValue, "app_id": $0.appID, "keys": $0.keys,
                ])
            }
            return responses.isEmpty ? nil : JSON.Object(["responses": responses])
        }
    }

    private static let capacity = 32
    private let item: StoredItem<Record>

    init(store: any StateStore) {
        item = StoredItem(name: "uaf.responses", store: store)
    }

    func add(_ response: UAFMessage, _ operation: UAFOperation, appID: String, keys: [UAFKeyName]) async throws {
        let entry = Entry(digest: response.digest, operation: operation, appID: appID, keys: keys)
        try await item.update { $0.entries = $0.entries.suffix(Self.capacity - 1) + [entry] }
    }

    func entry(for response: UAFMessage) async throws -> Entry? {
        let digest = response.digest
        return try await item.read().entries.first { $0.digest == digest }
    }

    func remove(_ response: UAFMessage) async throws {
        let digest = response.digest
        try await item.update { $0.entries.removeAll { $0.digest == digest } }
    }
}

extension UAFMessage {
    fileprivate var digest: [UInt8] { uafProtocolMessage.bytes.sha256 }
}
