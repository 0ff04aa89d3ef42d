import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyTesting
import Testing

@testable import LatchkeySecurityKey

@Suite struct PINTests {
    private let discoverable = credentialRequest { $0.isDiscoverable = true }

    @Test(arguments: [SoftwareSecurityKey.Model.ctap20, .ctap21])
    func setsChangesAndVerifiesAPIN(model: SoftwareSecurityKey.Model) async throws {
        let key = try await SoftwareSecurityKey(model: model).connect()
        await expectFailure(.pinNotSet) { try await key.verifyPIN(pin, for: .manageCredentials) }
        try await key.setPIN("first")
        await expectFailure(.invalidRequest) { try await key.setPIN("again") }
        await expectFailure(.pinInvalid) { try await key.changePIN(from: pin, to: "other") }
        try await key.changePIN(from: "first", to: pin)
        expectEqual(
            await expectFailure(.pinInvalid) { try await key.verifyPIN("first", for: .manageCredentials) }?
                .attemptsLeft, 7)
        try await key.verifyPIN(pin, for: .manageCredentials)
        expectEqual(try await key.pinAttemptsLeft(), 8)
    }

    @Test(arguments: [SoftwareSecurityKey.Model.ctap20, .ctap21])
    func aRequestThatNeedsThePINSaysSoAndCanBeRepeated(model: SoftwareSecurityKey.Model) async throws {
        let key = try await SoftwareSecurityKey(model: model, pin: pin).connect()
        await expectFailure(.pinRequired) { try await key.makeCredential(discoverable) }
        try await key.verifyPIN(pin, for: .makeCredential, rpID: rpID)
        expectEqual(try await key.makeCredential(discoverable).parsed.flags.contains(.userVerified), true)
    }

    @Test func aTokenLastsAsLongAsTheKeyHonoursIt() async throws {
        let old = try await SoftwareSecurityKey(model: .ctap20, pin: pin).connect()
        _ = try await old.makeDiscoverable(for: 1)
        expectEqual(try await old.getAssertions(assertionRequest())[0].parsed.flags.contains(.userVerified), true)

        let new = try await SoftwareSecurityKey(pin: pin).connect()
        try await new.verifyPIN(pin, for: [.makeCredential, .getAssertion], rpID: rpID)
        _ = try await new.makeCredential(discoverable)
        expectEqual(try await new.getAssertions(assertionRequest())[0].parsed.flags, .userPresent)
    }

    @Test(arguments: ["request", "close", "removal", "change", "reset", "wrong PIN", "another program"])
    func theTokenIsDropped(on event: String) async throws {
        let software = try SoftwareSecurityKey(pin: pin)
        let key = try await software.connect()
        try await key.verifyPIN(pin, for: .manageCredentials)
        expectEqual(try await key.credentialCounts().stored, 0)
        switch event {
        case "request": key.forgetVerification()
        case "close": await key.close()
        case "removal":
            software.pullAway()
            await expectFailure(.disconnected) { try await key.credentials() }
        case "change": try await key.changePIN(from: pin, to: "654321")
        case "reset": try await key.reset()
        case "wrong PIN": await expectFailure(.pinInvalid) { try await key.verifyPIN("0000", for: .configure) }
        default:
            try await software.connect().verifyPIN(pin, for: .configure)
            await expectFailure(.pinRequired) { try await key.credentials() }
        }
        expectEqual(key.session.withLock { $0.token == nil }, true)
    }

    @Test func aTokenGoesOnlyWhereItsPermissionsAndRPIDFit() async throws {
        let scripted = ScriptedKey(try SoftwareSecurityKey(pin: pin))
        let key = try await scripted.key()
        await expectFailure(.invalidRequest) { try await key.verifyPIN(pin, for: .makeCredential) }
        try await key.verifyPIN(pin, for: .makeCredential, rpID: "other.example")
        await expectFailure(.pinRequired) { try await key.credentials() }
        await expectFailure(.pinRequired) { try await key.makeCredential(discoverable) }
        expectEqual(try scripted.sent(.makeCredential).map { $0[8] }, [nil])
    }

    @Test func aWrongPINIsNeverSentTwice() async throws {
        let key = try await SoftwareSecurityKey(pin: pin).connect()
        for wrong in ["0000", "0000", "", "123", String(repeating: "x", count: 64)] {
            await expectFailure(.pinInvalid) { try await key.verifyPIN(wrong, for: .configure) }
        }
        await expectFailure(.pinInvalid) { try await key.changePIN(from: "0000", to: "1111") }
        expectEqual(try await key.pinAttemptsLeft(), 7)
        try await key.changePIN(from: pin, to: "0000")
        try await key.verifyPIN("0000", for: .configure)
    }

    @Test func aBlockedPINSaysWhatToDoAndOnlyAResetRemovesIt() async throws {
        let software = try SoftwareSecurityKey(pin: pin)
        var key = try await software.connect()
        for attempt in 1...8 {
            let code: Code = attempt == 8 ? .pinBlocked : attempt % 3 == 0 ? .pinSuspended : .pinInvalid
            let error = await expectFailure(code) { try await key.verifyPIN("wrong\(attempt)", for: .configure) }
            guard code != .pinInvalid else { continue }
            expectEqual(error?.reason.split(separator: " ").contains(code == .pinBlocked ? "reset" : "remove"), true)
            await expectFailure(code) { try await key.verifyPIN(pin, for: .configure) }
            software.pullAway()
            key = try await software.connect()
        }
        try await key.reset()
        expectEqual(key.info.hasPIN, false)
    }

    @Test(arguments: [
        ("123", false), ("€€€", false), ("1234", true), ("12\u{0}34", false), (String(repeating: "x", count: 63), true),
        (String(repeating: "x", count: 64), false), (String(repeating: "€", count: 22), false),
    ])
    func aNewPINHasFourCharactersTo63Bytes(pin: String, isValid: Bool) async throws {
        let key = try await SoftwareSecurityKey().connect()
        if isValid {
            try await key.setPIN(pin)
            try await key.verifyPIN(pin, for: .configure)
        } else {
            expectEqual(await expectFailure(.pinPolicy) { try await key.setPIN(pin) }?.status, nil)
        }
    }

    @Test func secretsStayOutOfDescriptions() async throws {
        let key = try await SoftwareSecurityKey(pin: pin).connect()
        let made = try await key.makeDiscoverable(for: 1)
        let assertions = try await key.getAssertions(assertionRequest { $0.wantsLargeBlobKey = true })
        try await key.verifyPIN(pin, for: .manageCredentials)
        var text = try await "\(made) \(assertions) \(key.credentials())"
        expectEqual(try text.contains("\(present(made.largeBlobKey))"), false)
        dump(key, to: &text)
        expectEqual(text.contains("PINToken"), false)
    }

    @Test func aPINIsNormalised() {
        expectEqual(PIN("cafe\u{301}").hash, Array([0x63, 0x61, 0x66, 0xC3, 0xA9].sha256.prefix(16)))
    }
}
