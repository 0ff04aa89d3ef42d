import LatchkeyCoding

/// A CTAPHID message, and its packets (CTAP 2.1, section 11.2.4).
package struct HIDMessage: Sendable, Equatable {
    package enum Command {
        package static let ping: UInt8 = 0x01
        package static let u2f: UInt8 = 0x03
        package static let initialize: UInt8 = 0x06
        package static let wink: UInt8 = 0x08
        package static let cbor: UInt8 = 0x10
        package static let cancel: UInt8 = 0x11
        package static let keepAlive: UInt8 = 0x3B
        package static let error: UInt8 = 0x3F
    }

    package enum Capability {
        package static let wink: UInt8 = 0x01
        package static let cbor: UInt8 = 0x04
        package static let noU2F: UInt8 = 0x08
    }

    package static let packetSize = 64
    package static let broadcastChannel: [UInt8] = [0xFF, 0xFF, 0xFF, 0xFF]
    /// One first packet and 128 continuations.
    package static let maximumPayloadSize = 57 + 128 * 59

    package let channel: [UInt8]
    package let command: UInt8
    package var payload: [UInt8]

    package init(channel: [UInt8], command: UInt8, payload: [UInt8] = []) {
        self.channel = channel
        self.command = command
        self.payload = payload
    }

    package func packets() throws -> [[UInt8]] {
        guard payload.count <= Self.maximumPayloadSize else {
            throw SecurityKeyError(.invalidRequest, "the request is too large for a security key")
        }
        var rest = payload[...]
        var header = channel + [0x80 | command] + UInt16(payload.count).bigEndianBytes
        var packets: [[UInt8]] = []
        repeat {
            let room = Self.packetSize - header.count
            packets.append(header + rest.prefix(room) + repeatElement(0, count: max(0, room - rest.count)))
            rest = rest.dropFirst(room)
            header = channel + [UInt8(packets.count - 1)]
        } while !rest.isEmpty
        return packets
    }
}

/// Joins the packets of one channel into messages.
package struct HIDAssembler: Sendable {
    private var partial: (message: HIDMessage, size: Int, sequence: UInt8)?

    package init() {}

    package var isMidMessage: Bool { partial != nil }

    /// Returns a message once it is whole. After an error the message in progress is forgotten.
    package mutating func add(_ packet: [UInt8]) throws(CTAPStatus) -> HIDMessage? {
        let previous = partial.take()
        guard packet.count == HIDMessage.packetSize else { throw .invalidLength }
        var current: (message: HIDMessage, size: Int, sequence: UInt8)
        if packet[4] >= 0x80 {
            guard previous == nil else { throw .invalidSequence }
            let message = HIDMessage(
                channel: Array(packet[..<4]), command: packet[4] & 0x7F, payload: packet.suffix(57))
            current = (message, Int(packet[5]) << 8 | Int(packet[6]), 0)
            guard current.size <= HIDMessage.maximumPayloadSize else { throw .invalidLength }
        } else {
            guard let previous, previous.sequence == packet[4] else { throw .invalidSequence }
            current = previous
            current.message.payload += packet[5...]
            current.sequence += 1
        }
        guard current.message.payload.count >= current.size else {
            partial = current
            return nil
        }
        current.message.payload.removeSubrange(current.size...)
        return current.message
    }
}
