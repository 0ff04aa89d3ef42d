import LatchkeyCoding
import LatchkeyTesting
import Testing

@testable import LatchkeySecurityKey

/// A card whose every answer is a closure's.
struct ScriptedCard: SmartCardConnection {
    var supportsExtendedLength = false
    let answer: @Sendable ([UInt8]) async throws -> [UInt8]

    func transmit(_ command: [UInt8]) async throws -> [UInt8] { try await answer(command) }
    func isPresent() async -> Bool { true }
    func close() async {}
}

/// A key whose CTAP replies are a closure's, and which records the requests.
struct ScriptedKey: SecurityKeyTransport {
    let requests = Locked<[[UInt8]]>([])
    let answer: @Sendable (_ request: [UInt8]) throws -> [UInt8]

    func connect() async throws -> SecurityKeyConnection {
        .smartCard(
            ScriptedCard(supportsExtendedLength: true) { command in
                guard command[1] != APDU.Instruction.select else { return "FIDO_2_0".bytes + [0x90, 0] }
                let request = Array(command.dropFirst(7).dropLast(2))
                requests.withLock { $0.append(request) }
                return try answer(request) + [0x90, 0]
            })
    }

    func key(_ settings: SecurityKey.Settings = .unhurried) async throws -> SecurityKey {
        try await SecurityKey(connect(), settings: settings)
    }

    /// The parameters of each request with this command.
    func sent(_ command: CTAPCommand) throws -> [CBOR] {
        try requests.withLock { $0 }.filter { $0[0] == command.rawValue }.map {
            try CBOR(decoding: Array($0.dropFirst()))
        }
    }
}

extension ScriptedKey {
    /// The software key, with the members of its successful replies to one command changed.
    init(
        _ software: SoftwareSecurityKey, spoiling command: CTAPCommand? = nil,
        _ spoil: @escaping @Sendable (inout [CBOR: CBOR]) throws -> Void = { _ in }
    ) {
        self.init { request in
            let reply = try present(software.respond(toCTAP: request))
            guard request[0] == command?.rawValue, reply[0] == 0, var members = try SecurityKey.decode(reply).map else {
                return reply
            }
            try spoil(&members)
            return [0] + CBOR.map(members).encoded
        }
    }
}

/// A HID device that answers each packet with a closure's packets, and then repeats `filler` for ever.
struct ScriptedHID: HIDConnection {
    static let channel: [UInt8] = [1, 2, 3, 4]

    let queue = Locked<[[UInt8]]>([])
    let written = Locked<[[UInt8]]>([])
    var filler: [UInt8]?
    let answer: @Sendable (_ packet: [UInt8]) throws -> [[UInt8]]

    func send(_ packet: [UInt8]) async throws {
        written.withLock { $0.append(packet) }
        let replies = try answer(packet)
        queue.withLock { $0 += replies }
    }

    func receive(within limit: Duration) async throws -> [UInt8]? {
        await Task.yield()
        return queue.withLock { $0.isEmpty ? filler : $0.removeFirst() }
    }

    func close() async {}

    static func packets(_ command: UInt8, _ payload: [UInt8], on channel: [UInt8] = channel) throws -> [[UInt8]] {
        try HIDMessage(channel: channel, command: command, payload: payload).packets()
    }

    /// Grants the channel, and leaves the first packet of each CBOR request to `answer`.
    static func granting(filler: [UInt8]? = nil, _ answer: @escaping @Sendable () throws -> [[UInt8]]) -> Self {
        Self(filler: filler) { packet in
            guard packet[4] == 0x86 else { return packet[4] == 0x90 ? try answer() : [] }
            return try packets(6, Array(packet[7..<15]) + channel + [2, 0, 0, 0, 4], on: HIDMessage.broadcastChannel)
        }
    }
}
