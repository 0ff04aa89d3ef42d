import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyTesting
import Testing

@testable import LatchkeySecurityKey

@Suite struct ConnectionTests {
    private func waitingRequest(on key: SecurityKey) async -> Task<SecurityKey.NewCredential, any Error> {
        let states = key.states()
        let request = Task { try await key.makeCredential(credentialRequest()) }
        for await state in states where state == .waitingForTouch { break }
        return request
    }

    @Test(arguments: ["usb", "nfc"]) func stateCanBeObserved(transport: String) async throws {
        let key = try await SoftwareSecurityKey().connect(over: transport)
        let states = key.states()
        _ = try await key.makeCredential(credentialRequest())
        await key.close()
        expectEqual(await states.reduce([]) { $0 + [$1] }, [.idle, .working, .waitingForTouch, .idle, .disconnected])
        expectEqual(await key.states().reduce([]) { $0 + [$1] }, [.disconnected])
        await expectFailure(.disconnected) { try await key.pinAttemptsLeft() }
    }

    @Test(arguments: ["usb", "nfc"]) func anIdleKeyThatIsPulledAwayIsNoticed(transport: String) async throws {
        let software = try SoftwareSecurityKey()
        let key = try await software.connect(over: transport)
        let states = key.states()
        expectEqual(await key.isStillPresent(), true)
        software.pullAway()
        expectEqual(await states.reduce([]) { $0 + [$1] }, [.idle, .disconnected])
    }

    @Test(arguments: ["usb", "nfc"], [SoftwareSecurityKey.Model.ctap21, .u2f])
    func aRequestWaitsForATouchACancelOrARemoval(transport: String, model: SoftwareSecurityKey.Model) async throws {
        let software = try SoftwareSecurityKey(model: model)
        software.touchesItself = false
        let key = try await software.connect(over: transport)

        let cancelled = await waitingRequest(on: key)
        cancelled.cancel()
        await #expect(throws: CancellationError.self) { try await cancelled.value }
        expectEqual(key.state, .idle)

        let touched = await waitingRequest(on: key)
        software.touch()
        expectEqual(try await touched.value.algorithm, .es256)

        let abandoned = await waitingRequest(on: key)
        software.pullAway()
        await expectFailure(.disconnected) { try await abandoned.value }
        expectEqual(key.state, .disconnected)
    }

    @Test(arguments: SoftwareSecurityKey.Model.all) func selectionWaitsForATouch(model: SoftwareSecurityKey.Model)
        async throws
    {
        let key = try await SoftwareSecurityKey(model: model).connect()
        let states = key.states()
        try await key.waitForTouch()
        await key.close()
        expectEqual(await states.contains(.waitingForTouch), model != .u2f)
    }

    @Test func theConnectionIsClosedWhenItsClosureThrows() async throws {
        var kept: SecurityKey?
        await expectFailure(.noCredentials) {
            try await SecurityKey.withConnection(over: SoftwareSecurityKey().usb, settings: .unhurried) { key in
                kept = key
                return try await key.getAssertions(assertionRequest())
            }
        }
        expectEqual(kept?.state, .disconnected)
    }

    @Test(arguments: [0, 1, 57, 58, 116, 117, 7609]) func messagesSurviveFragmenting(size: Int) throws {
        let message = HIDMessage(
            channel: [1, 2, 3, 4], command: 1, payload: (0..<size).map(UInt8.init(truncatingIfNeeded:)))
        var assembler = HIDAssembler()
        expectEqual(try message.packets().compactMap { try assembler.add($0) }, [message])
    }

    @Test func otherChannelsAreIgnoredAndABusyKeyIsAskedAgain() async throws {
        let calls = Locked(0)
        let device = ScriptedHID.granting {
            let isFirst = calls.withLock {
                $0 += 1
                return $0 == 1
            }
            return try ScriptedHID.packets(0x10, [9], on: [9, 9, 9, 9])
                + (isFirst ? ScriptedHID.packets(0x3F, [6]) : ScriptedHID.packets(0x10, [0]))
        }
        let another = Random.bytes(8) + [9, 9, 9, 9, 2, 0, 0, 0, 4]
        try device.queue.withLock { $0 = try ScriptedHID.packets(6, another, on: HIDMessage.broadcastChannel) }
        let channel = try await HIDChannel(device, limits: .unhurried)
        expectEqual(try await channel.send(ctap: [4], within: .seconds(600)) { _ in }, [0])
        expectEqual(calls.withLock { $0 }, 2)
    }

    @Test(arguments: [(false, true, "90 80 00"), (true, true, "80"), (false, false, "90 80")])
    func longCommandsAreChainedOrExtended(isExtended: Bool, knowsChaining: Bool, classes: String) async throws {
        let responder = Locked(CardResponder(try SoftwareSecurityKey(model: .ctap21)))
        let seen = Locked<[String]>([])
        let card = ScriptedCard(supportsExtendedLength: isExtended) { command in
            seen.withLock { $0.append([command[0]].hex) }
            guard knowsChaining || command[0] != 0x90 else { return [0x68, 0x84] }
            // Without the offer to poll, so that only the commands for the length are seen.
            return responder.withLock {
                $0.respond(to: command[1] == 0x10 ? [command[0], 0x10, 0] + command[3...] : command)
            }
        }
        let key = try await SecurityKey(.smartCard(card), settings: .unhurried)
        seen.withLock { $0 = [] }
        _ = try await key.makeCredential(credentialRequest { $0.excluded = [Random.bytes(128)] })
        expectEqual(seen.withLock { $0.joined(separator: " ") }, classes)
    }

    @Test func aCardThatNamesTheReplysLengthIsAskedAgain() async throws {
        let card = ScriptedCard { command in
            guard command[1] == 0xC0 || command[1] == 0x11 else {
                return command[1] == 0xA4 ? [0x90, 0] : [1, 0x91, 0]
            }
            return command.last == 1 ? [0, 0x90, 0] : [0x6C, 1]
        }
        let channel = try await CardChannel(card, limits: .unhurried)
        expectEqual(try await channel.send(ctap: [7], within: .seconds(600)) { _ in }, [0])
    }
}
