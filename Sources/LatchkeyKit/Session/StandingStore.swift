import LatchkeyCoding
import LatchkeyCore

/// What the server last said of this device. It only chooses the `SignInState` that is shown, and refuses nothing.
enum Standing: String, Sendable {
    case good, suspended, revoked
}

/// Keeps the standing in the store, so that the next launch and the app's extensions know it too.
struct StandingStore: Sendable {
    private let store: any StateStore
    private let name: String
    private let changes: ChangeSignal
    private let log: EventLog

    init(_ storage: ClientStorage, changes: ChangeSignal, log: EventLog) {
        store = storage.store
        name = "standing." + storage.slot
        self.changes = changes
        self.log = log
    }

    func load() async throws -> Standing {
        try await store.read(name).flatMap { Standing(rawValue: String(decoding: $0, as: UTF8.self)) } ?? .good
    }

    /// Returns whether it is news. A store that fails must not hide the server's verdict from the caller.
    @discardableResult
    func save(_ standing: Standing) async -> Bool {
        do {
            guard try await load() != standing else { return false }
            try await store.write(name, standing == .good ? nil : standing.rawValue.bytes)
        } catch {
            log.record(LogEvent(.storeFailed, error: error))
            return false
        }
        switch standing {
        case .good: break
        case .suspended: log.record(LogEvent(.suspended))
        case .revoked: log.record(LogEvent(.revoked))
        }
        changes.fire()
        return true
    }
}
