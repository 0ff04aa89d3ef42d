import LatchkeyCoding
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// CTAPHID (CTAP 2.1, section 11.2): a channel of our own, keep-alives and cancelling.
struct HIDChannel: CTAPChannel {
    private typealias Command = HIDMessage.Command

    private let connection: any HIDConnection
    var limits: KeyTimeLimits
    private var channel = HIDMessage.broadcastChannel
    private var capabilities: UInt8 = 0

    init(_ connection: any HIDConnection, limits: KeyTimeLimits, nonce: [UInt8] = Random.bytes(8)) async throws {
        self.connection = connection
        self.limits = limits
        let reply = try await exchange(Command.initialize, nonce, within: limits.reply)
        guard reply.count >= 17 else { throw SecurityKeyError.malformed("the channel's description is too short") }
        channel = Array(reply[8..<12])
        capabilities = reply[16]
        guard channel != HIDMessage.broadcastChannel, channel != [0, 0, 0, 0] else {
            throw SecurityKeyError.malformed("it grants a reserved channel")
        }
    }

    var speaksU2F: Bool { capabilities & HIDMessage.Capability.noU2F == 0 }

    func send(ctap request: [UInt8], within limit: Duration, progress: KeepAlive.Handler) async throws -> [UInt8] {
        guard capabilities & HIDMessage.Capability.cbor != 0 else { throw SecurityKeyError.lacks("CTAP2") }
        return try await exchange(Command.cbor, request, within: limit, progress: progress)
    }

    func send(u2f command: APDU) async throws -> APDU.Reply {
        try await APDU.Reply(exchange(Command.u2f, command.extended, within: limits.reply))
    }

    func checkPresence() async throws {
        _ = try await connection.receive(within: .zero)
    }

    private func exchange(
        _ command: UInt8, _ payload: [UInt8], within limit: Duration, progress: KeepAlive.Handler = { _ in }
    ) async throws -> [UInt8] {
        let deadline = ContinuousClock.now + limit
        var wait = Wait(deadline: deadline, canCancel: command == Command.cbor)
        try await send(command, payload)
        while true {
            let reply = try await receive(&wait)
            switch reply.command {
            case command:
                // Other programs ask for their channels on the same broadcast channel.
                if command != Command.initialize || reply.payload.starts(with: payload) { return reply.payload }
            case Command.keepAlive:
                await progress(reply.payload.first == KeepAlive.touchNeeded)
            case Command.error where reply.payload == [CTAPStatus.channelBusy.byte]:
                try await Task.sleep(for: limits.pause)
                try await send(command, payload)
            case Command.error where reply.payload.count == 1:
                throw CTAPStatus(reply.payload[0]).error
            default:
                throw SecurityKeyError.malformed("it answers another command")
            }
        }
    }

    private struct Wait {
        var deadline: ContinuousClock.Instant
        var canCancel: Bool
    }

    private func receive(_ wait: inout Wait) async throws -> HIDMessage {
        var assembler = HIDAssembler()
        let silenceEnds = ContinuousClock.now + limits.reply
        while true {
            let isLate = ContinuousClock.now >= min(wait.deadline, silenceEnds)
            if Task.isCancelled { wait.deadline = min(wait.deadline, .now + limits.grace) }
            if wait.canCancel, Task.isCancelled || isLate {
                // The key still answers the request, and that answer must not be left for the next one.
                wait.canCancel = false
                try await send(Command.cancel, [])
            }
            if isLate { throw SecurityKeyError.noReply }
            guard let packet = try await connection.receive(within: limits.pause) else { continue }
            guard packet.count != HIDMessage.packetSize || packet.starts(with: channel) else { continue }
            do {
                if let message = try assembler.add(packet) { return message }
            } catch {
                throw SecurityKeyError.malformed(
                    error == .invalidLength ? "a packet has the wrong length" : "its packets are out of order")
            }
        }
    }

    private func send(_ command: UInt8, _ payload: [UInt8]) async throws {
        for packet in try HIDMessage(channel: channel, command: command, payload: payload).packets() {
            try await connection.send(packet)
        }
    }
}
