import LatchkeyCoding
import LatchkeySecurityKey

struct InMemoryTransport: SecurityKeyTransport {
    let allowsPromptsWhileConnected: Bool
    let open: @Sendable () -> SecurityKeyConnection

    func connect() async throws -> SecurityKeyConnection { open() }
}

final class InMemoryHIDConnection: HIDConnection {
    private let key: SoftwareSecurityKey
    private let removals: Int
    private let wire: Locked<(responder: HIDResponder, packets: [[UInt8]])>

    init(_ key: SoftwareSecurityKey) {
        self.key = key
        removals = key.removals
        wire = Locked((HIDResponder(key), []))
    }

    func send(_ packet: [UInt8]) async throws {
        guard key.removals == removals else { throw SecurityKeyError.pulledAway }
        wire.withLock { $0.packets += $0.responder.receive(packet) }
    }

    func receive(within limit: Duration) async throws -> [UInt8]? {
        if wire.withLock({ $0.packets.isEmpty }), !key.touchesItself {
            try? await Task.sleep(for: min(limit, .milliseconds(5)))
        }
        guard key.removals == removals else { throw SecurityKeyError.pulledAway }
        return wire.withLock { wire in
            if wire.packets.isEmpty { wire.packets = wire.responder.resume() }
            return wire.packets.isEmpty ? nil : wire.packets.removeFirst()
        }
    }

    func close() async {}
}

final class InMemoryCardConnection: SmartCardConnection {
    let supportsExtendedLength = false
    private let key: SoftwareSecurityKey
    private let removals: Int
    private let responder: Locked<CardResponder>

    init(_ key: SoftwareSecurityKey) {
        self.key = key
        removals = key.removals
        responder = Locked(CardResponder(key))
    }

    func transmit(_ command: [UInt8]) async throws -> [UInt8] {
        guard await isPresent() else { throw SecurityKeyError.pulledAway }
        return responder.withLock { $0.respond(to: command) }
    }

    func isPresent() async -> Bool { key.removals == removals }
    func close() async { key.pullAway() }
}
