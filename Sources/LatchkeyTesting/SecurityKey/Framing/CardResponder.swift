import LatchkeyCoding
import LatchkeySecurityKey

/// A command as a card reads it, in short or extended form.
struct ReceivedAPDU {
    let command: APDU
    /// How much of the reply the reader can take at once.
    let replyLimit: Int

    init?(_ bytes: [UInt8]) {
        guard bytes.count >= 4 else { return nil }
        let isExtended = bytes.count >= 7 && bytes[4] == 0
        let width = isExtended ? 2 : 1
        let number = { (digits: ArraySlice<UInt8>) in digits.reduce(0) { $0 << 8 | Int($1) } }
        var rest = bytes.dropFirst(isExtended ? 5 : 4)
        var data: [UInt8] = []
        if rest.count > width {
            let size = number(rest.prefix(width))
            guard [0, width].contains(rest.count - width - size) else { return nil }
            data = Array(rest.dropFirst(width).prefix(size))
            rest = rest.dropFirst(width + size)
        }
        command = APDU(classByte: bytes[0], bytes[1], p1: bytes[2], data: data)
        replyLimit = number(rest) > 0 ? number(rest) : 1 << (8 * width)
    }
}

/// The key's side of ISO 7816 (CTAP 2.1, section 11.3).
package struct CardResponder: Sendable {
    private let key: SoftwareSecurityKey
    private var isSelected = false
    private var chained: [UInt8] = []
    private var unsent = APDU.Reply()
    private var waiting: [UInt8]?

    package init(_ key: SoftwareSecurityKey) {
        self.key = key
    }

    package mutating func respond(to bytes: [UInt8]) -> [UInt8] {
        guard let received = ReceivedAPDU(bytes), chained.count <= HIDMessage.maximumPayloadSize else {
            chained = []
            return APDU.Status.wrongLength.bigEndianBytes
        }
        var command = received.command
        if command.classByte & APDU.chainingBit != 0 {
            chained += command.data
            return APDU.Status.success.bigEndianBytes
        }
        command.data = chained + command.data
        chained = []
        if command.instruction != APDU.Instruction.getResponse { unsent = run(command) }
        let part = Array(unsent.data.prefix(received.replyLimit))
        unsent.data.removeFirst(part.count)
        let status =
            unsent.data.isEmpty ? unsent.status : APDU.Status.moreData | UInt16(min(unsent.data.count, 256) & 0xFF)
        return APDU.Reply(data: part, status: status).encoded
    }

    private mutating func run(_ command: APDU) -> APDU.Reply {
        let waited = waiting.take()
        if command.instruction == APDU.Instruction.select {
            isSelected = command.data == APDU.fidoApplet
            return isSelected ? APDU.Reply(data: "U2F_V2".bytes) : APDU.Reply(status: APDU.Status.notFound)
        }
        guard isSelected else { return APDU.Reply(status: APDU.Status.unknownInstruction) }
        guard command.classByte == 0x80, key.model != .u2f else { return key.respond(toU2F: command) }
        switch (command.instruction, waited) {
        case (APDU.Instruction.ctap, _):
            return answer(
                command.data, hasAsked: command.p1 & APDU.canPoll == 0, canWait: command.p1 & APDU.canPoll != 0)
        case (APDU.Instruction.ctapPoll, let request?):
            guard command.p1 != APDU.cancel else { return APDU.Reply(data: [CTAPStatus.cancelled.byte]) }
            return answer(request, hasAsked: true, canWait: true)
        default:
            return APDU.Reply(status: APDU.Status.unknownInstruction)
        }
    }

    private mutating func answer(_ request: [UInt8], hasAsked: Bool, canWait: Bool) -> APDU.Reply {
        if let reply = key.respond(toCTAP: request, hasAsked: hasAsked) { return APDU.Reply(data: reply) }
        guard canWait else { return APDU.Reply(data: [CTAPStatus.userActionTimeout.byte]) }
        waiting = request
        return APDU.Reply(data: [KeepAlive.touchNeeded], status: APDU.Status.working)
    }
}
