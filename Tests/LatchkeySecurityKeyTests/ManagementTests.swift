import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyTesting
import Testing

@testable import LatchkeySecurityKey

@Suite struct ManagementTests {
    @Test(arguments: [SoftwareSecurityKey.Model.ctap20, .ctap21])
    func listsRenamesAndDeletesCredentials(model: SoftwareSecurityKey.Model) async throws {
        let key = try await SoftwareSecurityKey(model: model, pin: pin).connect()
        try await key.verifyPIN(pin, for: .manageCredentials)
        expectEqual(try await key.credentials().count, 0)
        let first = try await key.makeDiscoverable(for: 1)
        let second = try await key.makeDiscoverable(for: 2)
        _ = try await key.makeDiscoverable(for: 3, at: "other.example")
        try await key.verifyPIN(pin, for: .manageCredentials)
        expectEqual(try await key.credentialCounts().remaining, 97)
        try await key.updateUser(.init(id: [2], name: "renamed", displayName: "R"), ofCredential: second.id)
        expectEqual(try await key.credentials().map(\.user.name), ["user1", "renamed", "user3"])
        try await key.deleteCredential(id: first.id)
        expectEqual(try await key.credentials().map(\.rpID), [rpID, "other.example"])
        await expectFailure(.noCredentials) { try await key.deleteCredential(id: first.id) }
    }

    @Test func resetErasesCredentialsAndThePIN() async throws {
        let key = try await SoftwareSecurityKey(pin: pin).connect()
        let id = try await key.makeDiscoverable(for: 1).id
        try await key.reset()
        expectEqual(key.info.hasPIN, false)
        await expectFailure(.noCredentials) { try await key.getAssertions(assertionRequest { $0.allowed = [id] }) }
    }

    @Test func aLateResetSaysWhatToDo() async throws {
        let info = try present(SoftwareSecurityKey().respond(toCTAP: [4]))
        let error = await expectFailure(.refused) { try await ScriptedKey { $0 == [4] ? info : [0x30] }.key().reset() }
        expectEqual(error?.reason.hasSuffix("within ten seconds"), true)
    }

    @Test func enrolsAndUsesAFingerprint() async throws {
        let software = try SoftwareSecurityKey(model: .fingerprint, pin: pin)
        let key = try await software.connect()
        await expectFailure(.unsupported) { try await key.verifyBuiltIn(for: .manageFingerprints) }
        try await key.verifyPIN(pin, for: .manageFingerprints)
        expectEqual(try await key.fingerprints(), [])
        let remaining = Locked<[Int]>([])
        let id = try await key.enrolFingerprint { sample in remaining.withLock { $0.append(sample.remaining) } }
        expectEqual(remaining.withLock { $0 }, [2, 1, 0])
        await expectFailure(.invalidRequest) { try await key.renameFingerprint(id: id, to: hash.hex) }
        try await key.renameFingerprint(id: id, to: "thumb")
        key.forgetVerification()
        let made = try await key.makeCredential(credentialRequest { $0.requiresVerification = true })
        expectEqual(made.parsed.flags.contains(.userVerified), true)

        software.recognisesFinger = false
        await expectFailure(.verificationFailed) { try await key.verifyBuiltIn(for: .manageFingerprints) }
        expectEqual(try await key.builtInAttemptsLeft(), 4)
        software.recognisesFinger = true
        try await key.verifyBuiltIn(for: .manageFingerprints)
        expectEqual(try await key.fingerprints().map(\.name), ["thumb"])
        try await key.deleteFingerprint(id: id)
        expectEqual(key.info.hasBuiltInVerification, false)
    }

    @Test func aCancelledEnrolmentIsCancelledOnTheKey() async throws {
        let scripted = ScriptedKey(try SoftwareSecurityKey(model: .fingerprint, pin: pin))
        let key = try await scripted.key()
        try await key.verifyPIN(pin, for: .manageFingerprints)
        let enrolment = Task { try await key.enrolFingerprint { _ in withUnsafeCurrentTask { $0?.cancel() } } }
        await #expect(throws: CancellationError.self) { try await enrolment.value }
        expectEqual(try scripted.sent(.bioEnrollment).map { $0[2] }, [1, 3])
    }

    @Test func configuresTheKey() async throws {
        let key = try await SoftwareSecurityKey(pin: pin).connect()
        await expectFailure(.pinRequired) { try await key.setAlwaysVerify(true) }
        try await key.verifyPIN(pin, for: .configure)
        for _ in 0..<2 { try await key.setAlwaysVerify(true) }
        try await key.enableEnterpriseAttestation()
        expectEqual([key.info.offers("alwaysUv"), key.info.offers("ep")], [true, true])
        for length in [3, 64] { await expectFailure(.invalidRequest) { try await key.setMinimumPINLength(length) } }
        try await key.setMinimumPINLength(8, visibleTo: [rpID])
        await expectFailure(.pinChangeRequired) { try await key.verifyPIN(pin, for: .configure) }
        await expectFailure(.pinPolicy) { try await key.changePIN(from: pin, to: "1234567") }
        try await key.changePIN(from: pin, to: "12345678")
        await expectFailure(.pinRequired) { try await key.makeCredential(credentialRequest()) }
        for (party, length) in [(rpID, 8), ("other.example", nil)] {
            try await key.verifyPIN("12345678", for: .makeCredential, rpID: party)
            let request = credentialRequest { ($0.rpID, $0.wantsMinimumPINLength) = (party, true) }
            expectEqual(try await key.makeCredential(request).minimumPINLength, length)
        }
    }

    @Test(arguments: ["usb", "nfc"]) func keepsALargeBlobForEachCredential(transport: String) async throws {
        let key = try await SoftwareSecurityKey(pin: pin).connect(over: transport)
        let first = try present(await key.makeDiscoverable(for: 1).largeBlobKey)
        let second = try present(await key.makeDiscoverable(for: 2).largeBlobKey)
        await expectFailure(.pinRequired) { try await key.setLargeBlob([1], key: first) }
        try await key.verifyPIN(pin, for: .writeLargeBlobs)
        let blob = Random.bytes(5000)
        try await key.setLargeBlob([1], key: first)
        try await key.setLargeBlob([2], key: second)
        try await key.setLargeBlob(blob, key: first)
        await expectFailure(.storageFull) { try await key.setLargeBlob(blob, key: second) }
        expectEqual(try await key.largeBlob(key: first), blob)
        try await key.setLargeBlob(nil, key: first)
        expectEqual(try await [key.largeBlob(key: first), key.largeBlob(key: second)], [nil, [2]])
    }

    @Test func foreignEntriesSurviveAndABadChecksumMeansNoBlobs() throws {
        let list = CBOR.array(["foreign"]).encoded
        var array = try LargeBlobArray(serialized: list + list.sha256.prefix(16))
        try array.add([1], for: hash, nonce: Random.bytes(12))
        expectEqual(
            try LargeBlobArray(serialized: array.serialized.dropLast(16) + hash.prefix(16)).blob(for: hash), nil)
        array.removeBlob(for: hash)
        expectEqual(array.serialized.dropLast(16), list)
    }

    @Test func anOldKeySaysWhatItLacks() async throws {
        let key = try await SoftwareSecurityKey(model: .ctap20).connect()
        await expectFailure(.unsupported) { try await key.largeBlob(key: hash) }
        await expectFailure(.unsupported) { try await key.fingerprints() }
        await expectFailure(.unsupported) { try await key.setAlwaysVerify(true) }
        await expectFailure(.pinNotSet) { try await key.credentials() }
    }
}
