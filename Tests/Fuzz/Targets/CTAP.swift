import LatchkeyCoding
import LatchkeyCrypto

@testable import LatchkeySecurityKey
@testable import LatchkeyTesting

extension FuzzTarget {
    /// The input is the packets that a key sends.
    static let ctapHID = Self("ctaphid") {
        let (channel, command) = ([0, 0, 0, 1] as [UInt8], HIDMessage.Command.self)
        let granted = hidNonce + channel + [2, 1, 0, 0, HIDMessage.Capability.cbor]
        let messages = [
            HIDMessage(channel: HIDMessage.broadcastChannel, command: command.initialize, payload: granted),
            HIDMessage(channel: channel, command: command.keepAlive, payload: [KeepAlive.touchNeeded]),
            HIDMessage(channel: channel, command: command.error, payload: [CTAPStatus.channelBusy.byte]),
            HIDMessage(channel: channel, command: command.cbor, payload: Array(0..<150)),
        ]
        return [try messages.flatMap { try $0.packets().joined() }]
    } check: { input in
        var (assembler, payloads) = (HIDAssembler(), [[UInt8]]())
        for packet in packets(in: input) {
            guard let message = try accepted(else: CTAPStatus.self, { try assembler.add(packet) }) ?? nil else {
                continue
            }
            var fresh = HIDAssembler()
            try hold(message.packets().compactMap { try fresh.add($0) } == [message], "what is written is read back")
            payloads.append(message.payload)
        }
        try hold(payloads.joined().count <= input.count, "no message is longer than its packets")
        let reply = try await awaitAccepted(else: SecurityKeyError.self) {
            try await HIDChannel(
                Conversation(replies: packets(in: input)), limits: Conversation.limits, nonce: hidNonce
            )
            .send(ctap: [4], within: Conversation.limits.reply) { _ in }
        }
        try hold(reply == nil || input.includes(hidNonce), "only the answer to our nonce opens a channel")
        return reply != nil
    }

    /// The parts are a card's replies.
    static let iso7816 = Self("iso7816") {
        let card = Locked(CardResponder(try SoftwareSecurityKey()))
        let recorded = Conversation { command, _ in card.withLock { $0.respond(to: command) } }
        _ = try await talk(toCard: recorded)
        let slow: [[UInt8]] = [
            [0x90, 0], [2, 0x91, 0], [0x6C, 4], [0, 0x61, 1], [0xA0, 0x90, 0], [0x68, 0x84], [0x90, 0],
        ]
        return [recorded.replies, slow].map([UInt8].init(parts:))
    } check: { input in
        let card = Conversation(replies: input.parts)
        let replies = try await awaitAccepted(else: SecurityKeyError.self) { try await talk(toCard: card) }
        try hold(card.requests.allSatisfy { ReceivedAPDU($0) != nil }, "every command is well formed")
        try hold(replies?.joined().count ?? 0 <= input.count, "no reply is longer than what the card sent")
        return replies != nil
    }

    /// The parts are a key's replies, in CTAP2 or U2F, to a client that does all that it can.
    static let ctapReplies = Self("ctap-replies") {
        var seeds: [[UInt8]] = []
        for model in SoftwareSecurityKey.Model.all { seeds.append([UInt8](parts: try await record(model).replies)) }
        return seeds
    } published: {
        try Published.values(["cbor"], in: ["ctap"]).compactMap { try? [0] + [UInt8](hex: $0.string ?? "") }
    } check: { input in
        try await useEverything(over: Conversation(replies: input.parts))
    }

    /// The parts are a client's commands to the software key as a card. They are sent as packets too.
    static let softwareKey = Self("software-key") {
        let select = APDU(APDU.Instruction.select, p1: 4, data: APDU.fidoApplet).chain
        let requests = try await record(.fingerprint).requests.map {
            APDU(classByte: 0x80, APDU.Instruction.ctap, data: $0)
        }
        let register = APDU(APDU.Instruction.u2fRegister, data: Cast.challenge + Cast.challenge).extended
        let initialize = try HIDMessage(channel: HIDMessage.broadcastChannel, command: 6, payload: hidNonce).packets()
        let ping = try HIDMessage(channel: [0, 0, 0, 1], command: 1, payload: Array(0..<70)).packets()
        return (requests.map(\.chain) + [[register], initialize + ping]).map { [UInt8](parts: select + $0) }
    } check: { input in
        let key = try SoftwareSecurityKey(model: .fingerprint)
        var (card, usb, assembler) = (CardResponder(key), HIDResponder(key), HIDAssembler())
        let replies = try input.parts.map { try APDU.Reply(card.respond(to: $0)) }
        for packet in input.parts.flatMap({ usb.receive($0) }) { _ = try assembler.add(packet) }
        try hold(!assembler.isMidMessage, "the key sends whole messages")
        return replies.first?.status == APDU.Status.success
    }

    private static let hidNonce = Array(Cast.challenge.prefix(8))

    private static func packets(in bytes: [UInt8]) -> [[UInt8]] {
        stride(from: 0, to: bytes.count, by: HIDMessage.packetSize).map {
            Array(bytes[$0...].prefix(HIDMessage.packetSize))
        }
    }

    /// A short command, then one that has to be chained.
    private static func talk(toCard card: Conversation) async throws -> [[UInt8]] {
        let channel = try await CardChannel(card, limits: Conversation.limits)
        var replies: [[UInt8]] = []
        for count in [1, 300] {
            let request = [UInt8](repeating: 4, count: count)
            replies.append(try await channel.send(ctap: request, within: Conversation.limits.reply) { _ in })
        }
        return replies
    }

    private static func record(_ model: SoftwareSecurityKey.Model) async throws -> Conversation {
        let key = try SoftwareSecurityKey(model: model, pin: "1234")
        let conversation = Conversation { request, u2f in
            if let u2f { return key.respond(toU2F: u2f).encoded }
            return model == .u2f ? [] : key.respond(toCTAP: request)
        }
        _ = try await useEverything(over: conversation)
        return conversation
    }

    /// Returns whether the key signed. Each step may fail, but only with a `SecurityKeyError`.
    private static func useEverything(over channel: Conversation) async throws -> Bool {
        var settings = SecurityKey.Settings()
        settings.limits = Conversation.limits
        settings.agreementKey = { try Cast.shared.key }
        let connection = SecurityKeyConnection(name: "usb", openChannel: { _ in channel }, close: {})
        let opened = try await awaitAccepted(else: SecurityKeyError.self) {
            try await SecurityKey(connection, settings: settings)
        }
        guard let key = opened else { return false }
        func step<Value>(_ needed: SecurityKey.Permissions, _ run: () async throws -> Value) async throws -> Value? {
            let rpID = needed.isDisjoint(with: [.makeCredential, .getAssertion]) ? nil : Cast.host
            if !needed.isEmpty {
                _ = try await awaitAccepted(else: SecurityKeyError.self) {
                    try await key.verifyPIN("1234", for: needed, rpID: rpID)
                }
            }
            return try await awaitAccepted(else: SecurityKeyError.self, run)
        }
        var creation = SecurityKey.CredentialRequest(
            clientDataHash: Cast.challenge, rpID: Cast.host, user: .init(id: [1], name: "ada", displayName: "Ada"))
        (creation.isDiscoverable, creation.wantsHMACSecret) = (key.info.offers("rk"), true)
        guard let credential = try await step(.makeCredential, { try await key.makeCredential(creation) }) else {
            return false
        }
        var request = SecurityKey.AssertionRequest(clientDataHash: Cast.challenge, rpID: Cast.host)
        (request.allowed, request.salts) = ([[1], credential.id], [Cast.challenge])
        let assertions = try await step(.getAssertion) { try await key.getAssertions(request) } ?? []
        for data in [credential.authenticatorData] + assertions.map(\.authenticatorData) {
            try hold(data.starts(with: Cast.host.bytes.sha256), "only answers for our RP ID are passed on")
        }
        try hold(assertions.allSatisfy { request.allowed.contains($0.credentialID) }, "an allowed credential signed")
        _ = try await step([.manageCredentials, .writeLargeBlobs]) { try await key.credentials() }
        _ = try await step([]) { try await key.setLargeBlob([1, 2, 3], key: Cast.challenge) }
        let blob = try await step([]) { try await key.largeBlob(key: Cast.challenge) } ?? nil
        try hold(blob == nil || blob == [1, 2, 3], "only the blob that was written is read")
        _ = try await step(.manageFingerprints) { try await key.enrolFingerprint { _ in } }
        _ = try await step([]) { try await key.fingerprints() }
        return !assertions.isEmpty
    }
}
