import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyTesting
import Testing

@testable import LatchkeySecurityKey

@Suite struct OperationTests {
    @Test(arguments: ["usb", "nfc"]) func readsInfoOverEveryTransport(transport: String) async throws {
        let info = try await SoftwareSecurityKey().connect(over: transport).info
        expectEqual(info.versions, ["U2F_V2", "FIDO_2_0", "FIDO_2_1"])
        expectEqual(info.algorithms, [.es256, .eddsa, .rs256])
        expectEqual(info.hasPIN, false)
    }

    @Test(arguments: ["usb", "nfc"], [COSEAlgorithm.es256, .eddsa, .rs256])
    func makesAndUsesACredential(transport: String, algorithm: COSEAlgorithm) async throws {
        let key = try await SoftwareSecurityKey().connect(over: transport)
        let made = try await key.makeCredential(credentialRequest { $0.algorithms = [.ps512, algorithm] })
        expectEqual(made.algorithm, algorithm)
        let assertion = try await key.getAssertions(assertionRequest { $0.allowed = [made.id] })[0]
        let message = assertion.authenticatorData + hash
        expectEqual(try isSigned(assertion.signature, over: message, byCredentialIn: made.authenticatorData), true)
        expectEqual(assertion.parsed.flags, .userPresent)
        await expectFailure(.noCredentials) { try await key.getAssertions(assertionRequest()) }
    }

    @Test func findsDiscoverableCredentialsNewestFirst() async throws {
        let key = try await SoftwareSecurityKey(pin: pin).connect()
        for number: UInt8 in [1, 2, 3, 2] { _ = try await key.makeDiscoverable(for: number) }
        expectEqual(try await key.getAssertions(assertionRequest()).map(\.user?.name), ["", "", ""])
        try await key.verifyPIN(pin, for: .getAssertion, rpID: rpID)
        expectEqual(try await key.getAssertions(assertionRequest()).map(\.user), [user(2), user(3), user(1)])
    }

    @Test func honoursPresenceAndVerificationOptions() async throws {
        let software = try SoftwareSecurityKey(pin: pin)
        let key = try await software.connect()
        _ = try await key.makeDiscoverable(for: 1)
        software.touchesItself = false
        var silent = assertionRequest { $0.requiresTouch = false }
        expectEqual(try await key.getAssertions(silent)[0].parsed.flags, [])
        silent.requiresVerification = true
        await expectFailure(.pinRequired) { try await key.getAssertions(silent) }
        try await key.verifyPIN(pin, for: .getAssertion, rpID: rpID)
        expectEqual(try await key.getAssertions(silent)[0].parsed.flags, .userVerified)
    }

    @Test(arguments: SoftwareSecurityKey.Model.all, [0, 3, 40])
    func cutsListsToTheKeysLimits(model: SoftwareSecurityKey.Model, strangers: Int) async throws {
        let key = try await SoftwareSecurityKey(model: model).connect()
        let others = (0..<strangers).map { _ in Random.bytes(120) } + [Random.bytes(1000)]
        let id = try await key.makeCredential(credentialRequest { $0.excluded = others }).id
        await expectFailure(.alreadyRegistered) {
            try await key.makeCredential(credentialRequest { $0.excluded = others + [id] })
        }
        expectEqual(
            try await key.getAssertions(assertionRequest { $0.allowed = others + [id] }).map(\.credentialID), [id])
        await expectFailure(.noCredentials) { try await key.getAssertions(assertionRequest { $0.allowed = others }) }
    }

    @Test func aListOfLongIDsIsCutToTheMessageSize() async throws {
        let scripted = ScriptedKey(try SoftwareSecurityKey(), spoiling: .getInfo) { ($0[5], $0[8]) = (1024, 255) }
        let key = try await scripted.key()
        let id = try await key.makeCredential(credentialRequest()).id
        let allowed = (0..<7).map { _ in Random.bytes(255) } + [id]
        expectEqual(try await key.getAssertions(assertionRequest { $0.allowed = allowed }).map(\.credentialID), [id])
    }

    @Test func anAllowListThatIsCutToNothingFindsNoDiscoverableCredential() async throws {
        let key = try await SoftwareSecurityKey(pin: pin).connect()
        _ = try await key.makeDiscoverable(for: 1)
        for id in [[], Random.bytes(500)] {
            await expectFailure(.noCredentials) { try await key.getAssertions(assertionRequest { $0.allowed = [id] }) }
        }
    }

    @Test(arguments: ["usb", "nfc"]) func fallsBackToU2F(transport: String) async throws {
        let key = try await SoftwareSecurityKey(model: .u2f).connect(over: transport)
        let made = try await key.makeCredential(credentialRequest())
        expectEqual(made.format, "fido-u2f")
        let assertion = try await key.getAssertions(assertionRequest { $0.allowed = [made.id] })[0]
        let message = assertion.authenticatorData + hash
        expectEqual(try isSigned(assertion.signature, over: message, byCredentialIn: made.authenticatorData), true)
        let beyond = [
            credentialRequest { $0.isDiscoverable = true }, credentialRequest { $0.requiresVerification = true },
            credentialRequest { $0.algorithms = [.eddsa] },
        ]
        for request in beyond { await expectFailure(.unsupported) { try await key.makeCredential(request) } }
        await expectFailure(.unsupported) { try await key.getAssertions(assertionRequest()) }
        await expectFailure(.unsupported) { try await key.setPIN(pin) }
        await expectFailure(.unsupported) { try await key.reset() }
    }

    @Test func refusesRequestsThatNoKeyTakes() async throws {
        let key = try await SoftwareSecurityKey().connect()
        let requests = [
            credentialRequest { $0.clientDataHash = [1] }, credentialRequest { $0.user.id = [] },
            credentialRequest { $0.user.id = Random.bytes(65) }, credentialRequest { $0.algorithms = [] },
        ]
        for request in requests { await expectFailure(.invalidRequest) { try await key.makeCredential(request) } }
        for salts in [[[1]], [hash, hash, hash]] {
            await expectFailure(.invalidRequest) { try await key.getAssertions(assertionRequest { $0.salts = salts }) }
        }
    }

    @Test func cutsLongNamesBetweenCharacters() {
        expectEqual(CBOR.label(String(repeating: "€", count: 30)), .text(String(repeating: "€", count: 21)))
    }

    @Test func callsFromSeveralTasksTakeTurns() async throws {
        let key = try await SoftwareSecurityKey(pin: pin).connect()
        for number: UInt8 in 1...3 { _ = try await key.makeDiscoverable(for: number) }
        try await withThrowingTaskGroup(of: Int.self) { group in
            for _ in 0..<8 { group.addTask { try await key.getAssertions(assertionRequest()).count } }
            for try await count in group { expectEqual(count, 3) }
        }
    }
}
