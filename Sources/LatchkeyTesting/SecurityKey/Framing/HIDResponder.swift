import LatchkeyCoding
import LatchkeySecurityKey

/// The key's side of CTAPHID (CTAP 2.1, section 11.2). It serves one request at a time.
struct HIDResponder {
    private typealias Command = HIDMessage.Command

    private let key: SoftwareSecurityKey
    private var assembler = HIDAssembler()
    private var receiving: (channel: [UInt8], deadline: ContinuousClock.Instant)?
    private var waiting: (request: HIDMessage, deadline: ContinuousClock.Instant)?
    private var lastChannel: UInt32 = 0

    init(_ key: SoftwareSecurityKey) {
        self.key = key
    }

    /// The channel of the request that waits for a touch.
    var waitingChannel: [UInt8]? { waiting?.request.channel }

    /// The packets that answer this one.
    mutating func receive(_ packet: [UInt8]) -> [[UInt8]] {
        guard packet.count == HIDMessage.packetSize else { return [] }
        let channel = Array(packet[..<4])
        if let receiving, !assembler.isMidMessage || ContinuousClock.now > receiving.deadline { stopReceiving() }
        let owner = waitingChannel ?? receiving?.channel
        if packet[4] < 0x80 {
            guard receiving?.channel == channel else { return [] }
        } else if packet[4] == 0x80 | Command.cancel {
            guard waitingChannel == channel else { return [] }
            waiting = nil
            return packets(channel, Command.cbor, [CTAPStatus.cancelled.byte])
        } else if packet[4] == 0x80 | Command.initialize {
            return initialize(channel, packet, abandoning: owner == channel)
        } else {
            guard isGranted(channel) else { return failure(channel, .invalidChannel) }
            guard waiting == nil else { return failure(channel, .channelBusy) }
            if let owner, owner != channel { return failure(channel, .channelBusy) }
            receiving = (channel, .now + .seconds(3))
        }
        do {
            return try assembler.add(packet).map { respond(to: $0) } ?? []
        } catch {
            return failure(channel, error)
        }
    }

    /// Goes on with the request that waits for a touch: its answer, or another keep-alive.
    mutating func resume() -> [[UInt8]] {
        guard let (request, deadline) = waiting else { return [] }
        let late = ContinuousClock.now > deadline ? [CTAPStatus.userActionTimeout.byte] : nil
        guard let reply = late ?? key.respond(toCTAP: request.payload) else { return keepAlive(request.channel) }
        waiting = nil
        return packets(request.channel, Command.cbor, reply)
    }

    private mutating func stopReceiving() {
        (receiving, assembler) = (nil, HIDAssembler())
    }

    private func isGranted(_ channel: [UInt8]) -> Bool {
        let number = channel.reduce(UInt32(0)) { $0 << 8 | UInt32($1) }
        return number != 0 && number <= lastChannel
    }

    private mutating func initialize(_ channel: [UInt8], _ packet: [UInt8], abandoning: Bool) -> [[UInt8]] {
        guard packet[5...6] == [0, 8] else { return failure(channel, .invalidLength) }
        var granted = channel
        if channel == HIDMessage.broadcastChannel {
            lastChannel = lastChannel % (UInt32.max - 1) + 1
            granted = lastChannel.bigEndianBytes
        }
        guard isGranted(granted) else { return failure(channel, .invalidChannel) }
        if abandoning {
            waiting = nil
            stopReceiving()
        }
        let capabilities = HIDMessage.Capability.wink | (key.model == .u2f ? 0 : HIDMessage.Capability.cbor)
        return packets(channel, Command.initialize, Array(packet[7..<15]) + granted + [2, 1, 0, 0, capabilities])
    }

    private mutating func respond(to request: HIDMessage) -> [[UInt8]] {
        let channel = request.channel
        switch request.command {
        case Command.ping:
            return packets(channel, Command.ping, request.payload)
        case Command.wink:
            return packets(channel, Command.wink, [])
        case Command.u2f:
            let reply = ReceivedAPDU(request.payload).map { key.respond(toU2F: $0.command) }
            return packets(channel, Command.u2f, (reply ?? APDU.Reply(status: APDU.Status.wrongLength)).encoded)
        case Command.cbor where key.model != .u2f:
            if let reply = key.respond(toCTAP: request.payload, hasAsked: false) {
                return packets(channel, Command.cbor, reply)
            }
            waiting = (request, .now + .seconds(30))
            return keepAlive(channel)
        default:
            return failure(channel, .invalidCommand)
        }
    }

    private func keepAlive(_ channel: [UInt8]) -> [[UInt8]] {
        packets(channel, Command.keepAlive, [KeepAlive.touchNeeded])
    }

    private func failure(_ channel: [UInt8], _ status: CTAPStatus) -> [[UInt8]] {
        packets(channel, Command.error, [status.byte])
    }

    private func packets(_ channel: [UInt8], _ command: UInt8, _ payload: [UInt8]) -> [[UInt8]] {
        (try? HIDMessage(channel: channel, command: command, payload: payload).packets()) ?? failure(channel, .other)
    }
}
