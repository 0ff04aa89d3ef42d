import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting
import Testing

@testable import LatchkeySecurityKey

@Suite struct BadKeyTests {
    /// For replies that never end, where any limit gives the same result.
    private static let brief = Duration.milliseconds(20)

    @Test(arguments: ["short", "long", "oversized", "skipped", "repeated", "restarted", "headless", "other command"])
    func brokenPacketsAreRefused(fault: String) async throws {
        let good = try ScriptedHID.packets(0x10, Random.bytes(200))
        let packets: [[UInt8]] =
            switch fault {
            case "short": [Array(good[0].dropLast())]
            case "long": [good[0] + [0]]
            case "oversized": [Array(good[0][..<5]) + [0x1D, 0xBA] + good[0][7...]]
            case "skipped": [good[0], good[2]]
            case "repeated": [good[0], good[1], good[1]]
            case "restarted": [good[0], good[0]]
            case "headless": [good[1]]
            default: try ScriptedHID.packets(0x01, [0])
            }
        await expectFailure(.malformedReply) {
            try await SecurityKey(.hid(ScriptedHID.granting { packets }), settings: .unhurried)
        }
    }

    @Test(arguments: ["silence", "half a reply", "keep-alives", "other channels", "busy"])
    func endlessRepliesTimeOutAndAreCancelled(fault: String) async throws {
        let fillers = [
            "keep-alives": try ScriptedHID.packets(0x3B, [1])[0], "busy": try ScriptedHID.packets(0x3F, [6])[0],
            "other channels": try ScriptedHID.packets(0x10, [0], on: [9, 9, 9, 9])[0],
        ]
        let start = fault == "half a reply" ? Array(try ScriptedHID.packets(0x10, Random.bytes(200)).prefix(2)) : []
        let device = ScriptedHID.granting(filler: fillers[fault]) { start }
        let channel = try await HIDChannel(device, limits: .unhurried)
        await expectFailure(.timedOut) { try await channel.send(ctap: [4], within: Self.brief) { _ in } }
        expectEqual(device.written.withLock { $0.last?[4] }, 0x91)
    }

    @Test(arguments: [[1, 2, 3, 4], [0, 0, 0, 0, 2, 0, 0, 0, 4], [255, 255, 255, 255, 2, 0, 0, 0, 4]] as [[UInt8]])
    func aBadChannelIsRefused(grant: [UInt8]) async throws {
        let device = ScriptedHID {
            try ScriptedHID.packets(6, Array($0[7..<15]) + grant, on: HIDMessage.broadcastChannel)
        }
        await expectFailure(.malformedReply) { try await HIDChannel(device, limits: .unhurried) }
    }

    @Test(arguments: [
        ("90", Code.malformedReply), ("6100", .malformedReply),
        (String(repeating: "00", count: 256) + "6100", .malformedReply),
        ("019100", .timedOut), ("never", .timedOut), ("6f00", .refused), ("lost", .disconnected),
    ])
    func badCardsAreRefused(reply: String, code: Code) async throws {
        struct Lost: Error {}
        let card = ScriptedCard { command in
            if command[1] == 0xA4 { return [0x90, 0] }
            if reply == "never" { try await Task.sleep(for: .seconds(3600)) }
            if reply == "lost" { throw Lost() }
            return try [UInt8](hex: reply)
        }
        guard code == .timedOut else {
            await expectFailure(code) { try await SecurityKey(.smartCard(card), settings: .unhurried) }
            return
        }
        let channel = try await CardChannel(card, limits: .unhurried)
        await expectFailure(code) { try await channel.send(ctap: [4], within: Self.brief) { _ in } }
    }

    @Test func silenceEndsEvenTheWaitForAPerson() async throws {
        var limits = KeyTimeLimits.unhurried
        limits.reply = Self.brief
        var channel = try await HIDChannel(ScriptedHID.granting { [] }, limits: .unhurried)
        channel.limits = limits
        await expectFailure(.timedOut) { try await channel.send(ctap: [7], within: .seconds(3600)) { _ in } }
    }

    @Test func aCancelledCallIntoAStuckDriverReturns() async {
        var limits = KeyTimeLimits.unhurried
        limits.grace = .zero
        let call = Task { [limits] in
            try await limits.abandoning(after: .seconds(3600)) { try await Task.sleep(for: .seconds(3600)) }
        }
        call.cancel()
        await expectFailure(.timedOut) { try await call.value }
    }

    @Test func aCardWithoutTheAppletIsNoKey() async {
        await expectFailure(.unavailable) {
            try await SecurityKey(.smartCard(ScriptedCard { _ in [0x6A, 0x82] }), settings: .unhurried)
        }
    }

    @Test(arguments: ["", "00", "0080", "00a1", "00a10101", "00a2018003410f", "00bf", "00a000"])
    func brokenCBORIsRefused(reply: String) async throws {
        await expectFailure(.malformedReply) { try await ScriptedKey { _ in try [UInt8](hex: reply) }.key() }
    }

    @Test(arguments: [0x7E, 0xE3, 0xFF] as [UInt8]) func unknownStatusBytesKeepTheirValue(status: UInt8) async {
        let error = await expectFailure(.refused) { try await ScriptedKey { _ in [status] }.key() }
        expectEqual(error?.status, status)
        expectEqual(error?.reason.hasSuffix([status].hex), true)
    }

    @Test func aKeyThatFallsOutOfStepIsClosed() async throws {
        let info = try present(SoftwareSecurityKey().respond(toCTAP: [4]))
        let replies = Locked(try [ScriptedHID.packets(0x10, info), ScriptedHID.packets(0x01, [0])])
        let device = ScriptedHID.granting { replies.withLock { $0.removeFirst() } }
        let key = try await SecurityKey(.hid(device), settings: .unhurried)
        await expectFailure(.malformedReply) { try await key.pinAttemptsLeft() }
        await expectFailure(.disconnected) { try await key.pinAttemptsLeft() }
    }

    @Test(arguments: ["other RP ID", "no credential", "cut short", "other algorithm"])
    func aSpoiledCredentialIsRefused(fault: String) async throws {
        let scripted = ScriptedKey(try SoftwareSecurityKey(), spoiling: .makeCredential) { reply in
            var data = try AuthenticatorData(decoding: present(reply[2]?.bytes))
            if fault == "other RP ID" { data.rpIDHash = hash }
            if fault == "no credential" { data.credential = nil }
            if fault == "other algorithm" { data.credential?.publicKey = [3: -35] }
            reply[2] = .bytes(data.encoded.dropLast(fault == "cut short" ? 1 : 0))
        }
        await expectFailure(.malformedReply) { try await scripted.key().makeCredential(credentialRequest()) }
    }

    @Test(arguments: ["other RP ID", "other credential", "endless", "no signature", "short secret"])
    func aSpoiledAssertionIsRefused(fault: String) async throws {
        let scripted = ScriptedKey(try SoftwareSecurityKey(), spoiling: .getAssertion) { reply in
            var data = try AuthenticatorData(decoding: present(reply[2]?.bytes))
            if fault == "other RP ID" { data.rpIDHash = hash }
            if fault == "short secret" { data.extensions = ["hmac-secret": .bytes(hash)] }
            if fault == "other credential" { reply[1] = .descriptor([1]) }
            if fault == "endless" { reply[5] = 1_000_000 }
            if fault == "no signature" { reply[3] = nil }
            reply[2] = .bytes(data.encoded)
        }
        let key = try await scripted.key()
        let id = try await key.makeCredential(credentialRequest { $0.wantsHMACSecret = true }).id
        await expectFailure(.malformedReply) {
            try await key.getAssertions(assertionRequest { ($0.allowed, $0.salts) = ([id], [hash]) })
        }
    }

    @Test(arguments: ["off the curve", "other curve", "short token", "ragged token"])
    func aSpoiledKeyAgreementOrTokenIsRefused(fault: String) async throws {
        let scripted = ScriptedKey(try SoftwareSecurityKey(pin: pin), spoiling: .clientPIN) { reply in
            if fault == "off the curve" { reply[1] = [1: 2, -1: 1, -2: .bytes(hash), -3: .bytes(hash)] }
            if fault == "other curve" { reply[1] = try PrivateKey(generating: .elliptic(.p384)).keyAgreement }
            if fault.hasSuffix("token") { reply[2] = .bytes(Random.bytes(fault == "short token" ? 32 : 47)) }
        }
        await expectFailure(.malformedReply) { try await scripted.key().verifyPIN(pin, for: .configure) }
        expectEqual(try scripted.sent(.clientPIN).count, fault.hasSuffix("token") ? 2 : 1)
    }

    @Test func endlessListsAndBlobsAreRefused() async throws {
        let software = try SoftwareSecurityKey(pin: pin)
        let lister = try await ScriptedKey(software, spoiling: .credentialManagement) { $0[5] = 1_000_000 }.key()
        _ = try await lister.makeDiscoverable(for: 1)
        try await lister.verifyPIN(pin, for: .manageCredentials)
        await expectFailure(.malformedReply) { try await lister.credentials() }

        let fragment: CBOR = [1: .bytes(Random.bytes(1984))]
        let endless = ScriptedKey { $0 == [4] ? try present(software.respond(toCTAP: $0)) : [0] + fragment.encoded }
        await expectFailure(.malformedReply) { try await endless.key().largeBlob(key: hash) }
    }

    @Test func aBlobNeverInflatesPastItsStatedSize() throws {
        let bomb = try present(RawDeflate.deflate([UInt8](repeating: 0, count: 2 << 20)))
        for size in [0, 100, 1 << 20, 2 << 20] { expectEqual(RawDeflate.inflate(bomb, size: size), nil) }
        expectEqual(RawDeflate.inflate(try present(RawDeflate.deflate([1, 2])), size: 3), nil)
        expectEqual(RawDeflate.inflate(try present(RawDeflate.deflate([])), size: 0), [])
    }
}
