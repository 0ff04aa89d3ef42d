import CryptoKit
import DeviceCheck
import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LocalAuthentication
import Security
import Testing

@testable import LatchkeyApple
@testable import LatchkeyKit
@testable import LatchkeyUAF

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

@Suite(.serialized) struct StorageAdapterTests {
    let service = Random.token()
    let storage = MemoryStateStore()

    @Test func keychainItemsStayOnThisDeviceAndInTheirGroup() async throws {
        for value: UInt8 in [1, 2] {
            try await KeychainStore(service: service, accessGroup: "group").write("a", [value])
        }
        let item = StandInKeychain.items.withLock { $0[[service, "a"]]?.mapValues { "\($0)" } }
        let names = [
            kSecClass, kSecAttrAccessible, kSecAttrAccessGroup, kSecAttrSynchronizable, kSecUseDataProtectionKeychain,
        ]
        #expect(
            names.map { item?[$0] } == [
                kSecClassGenericPassword, kSecAttrAccessibleAfterFirstUnlockThisDeviceOnly, "group", "false", "true",
            ])
    }

    @Test func aLockedKeychainIsNotAMissingToken() async throws {
        let issuer = try url("https://\(Random.bytes(8).hex).example")
        let client = try LatchkeyClient(issuer: issuer, clientID: "app")
        #expect(try await client.currentAccount() == nil)
        #expect(client.options.keyStore?.isHardwareBacked == true && client.options.attestation is AppAttest)
        StandInKeychain.locked.withLock {
            _ = $0.insert(DeviceDefaults.keychainService(issuer: issuer, clientID: "app"))
        }
        #expect(await failure { try await client.currentAccount() } == "device_locked")
        #expect(await failure { try await client.sessions.store.write("a", nil) } == "device_locked")
    }

    @Test func enclaveKeysCarryTheirAccessRules() async throws {
        let cases: [(SecureEnclaveKeyStore.Unlock, SecAccessControlCreateFlags, String)] = [
            (.nothing, [], kSecAttrAccessibleAfterFirstUnlockThisDeviceOnly),
            (.biometrics, .biometryCurrentSet, kSecAttrAccessibleWhenPasscodeSetThisDeviceOnly),
            (.biometricsOrPasscode, .userPresence, kSecAttrAccessibleWhenPasscodeSetThisDeviceOnly),
        ]
        for (unlock, flags, protection) in cases {
            let key = try await SecureEnclaveKeyStore(store: storage, unlockedBy: unlock).createKey(named: "k")
            let rules = SecureEnclave.rules.withLock { $0[Data(key.publicKey.spki)] }
            #expect(rules?.flags == flags.union(.privateKeyUsage) && rules?.protection == protection)
        }
    }

    @Test(arguments: [
        (-5, "no_screen_lock"), (-6, "biometrics_denied"), (-7, "biometrics_not_enrolled"),
        (-8, "biometrics_locked_out"),
    ])
    func whatIsMissingIsNamed(code: Int, expected: String) async throws {
        LAContext.obstacle.withLock { $0 = code }
        defer { LAContext.obstacle.withLock { $0 = nil } }
        #expect(await failure { try await Biometrics().keys(in: storage).createKey(named: "k") } == expected)
        // Only a certain "none" may be reported as such, since a changed enrolment destroys the key.
        #expect(await failure { try await Biometrics().enrolment() } == ([-5, -7].contains(code) ? nil : "UAFError"))
    }

    @Test func aPassedCheckUnlocksOneSignatureAndThePromptCanBeCancelled() async throws {
        let biometrics = Biometrics(reason: "Pay")
        let key = try await biometrics.keys(in: storage).createKey(named: "k")
        let check = Task { try await biometrics.verifyUser() }
        try await LAContext.prompts.next().answer(0)
        try await check.value
        _ = try await key.signature(of: [1])
        for expected in ["cancelled", "CancellationError"] {
            let signing = Task { try await key.signature(of: [2]) }
            let prompt = try await LAContext.prompts.next()
            #expect(prompt.localizedReason == "Pay")
            if expected == "cancelled" { prompt.answer(-2) } else { signing.cancel() }
            #expect(await failure { try await signing.value } == expected)
        }
    }

    @Test func appAttestGetsItsOwnSpellingOfTheKeyIDAndAHash() async throws {
        let platform = AppAttest(keys: SecureEnclaveKeyStore(store: storage), store: storage)
        let tag = try await platform.newHardwareKeyTag()
        #expect(try [UInt8](base64URL: tag).base64 == DCAppAttestService.keyID)
        #expect(try await platform.attestHardwareKey(tag: tag, challenge: [7]) == .appAttest([7]))
        #expect(try await platform.sign([8], withHardwareKey: tag).signature == [8].sha256)
        #expect(await failure { try await platform.sign([8], withHardwareKey: "AAAA") } == "key_lost")
    }

    @Test func appAttestGivesAKeyUpNeitherAtOneFaultNorFromAnExtension() async throws {
        var platform = AppAttest(keys: SecureEnclaveKeyStore(store: storage), store: storage)
        let tag = try await platform.newHardwareKeyTag()
        for (failures, expected) in [([0], nil), ([0, 0], "key_lost")] {
            DCAppAttestService.failures.withLock { $0 = failures }
            #expect(await failure { try await platform.sign([8], withHardwareKey: tag) } == expected)
        }
        platform.isInExtension = true
        #expect(!platform.isSupported)
        #expect(await failure { try await platform.sign([8], withHardwareKey: "AAAA") } == "unsupported")
    }

    @Test func aHandleThatOutlivedItsKeyIsNoKey() async throws {
        let keys = SecureEnclaveKeyStore(store: storage)
        let spki = try await Data(keys.createKey(named: "k").publicKey.spki)
        SecureEnclave.refusals.withLock { $0[spki] = -9 }
        #expect(await failure { try await keys.key(named: "k") } == "device_locked")
        SecureEnclave.refusals.withLock { $0[spki] = -3 }
        #expect(try await keys.key(named: "k") == nil)
    }

    /// A phone whose record of biometrics changed with a system update. "old" enrolled before it, and "new" after.
    private struct UpdatedPhone {
        private struct Sensor: UserVerifier {
            let state: UInt8

            func enrolment() -> [UInt8]? { [state] }
            func verifyUser() {}
        }

        private static let context = UAFOperationContext(
            appID: "app", finalChallenge: "challenge", extensions: [], prompts: UAFPrompts())

        let hasPassedCheck: Locked<Bool>
        let oldKey: Data
        private let authenticator: PlatformAuthenticator

        init(_ store: MemoryStateStore) async throws {
            let hasPassedCheck = Locked(true)
            let keys = SecureEnclaveKeyStore(store: store, unlock: .biometrics) {
                let check = UserCheck(reason: "")
                if hasPassedCheck.withLock({ $0 }) { check.context.answer(0) }
                return check
            }
            func enrol(_ name: String, system: UInt8) async throws -> PlatformAuthenticator {
                let enclave = EnclaveBiometrics(
                    verifier: Sensor(state: system), keys: keys, store: store, systemVersion: Int64(system))
                let authenticator = PlatformAuthenticator(verifier: enclave, keys: enclave, store: store)
                _ = try await authenticator.register(name, attestationType: 0, context: Self.context)
                return authenticator
            }
            let old = try await enrol("old", system: 17).registrations(appID: "app")[0]
            oldKey = try await Data(keys.key(named: "uaf." + old.keyID.hex)?.publicKey.spki ?? [])
            authenticator = try await enrol("new", system: 18)
            self.hasPassedCheck = hasPassedCheck
        }

        func sign(as name: String) async throws {
            let keyIDs = try await authenticator.registrations(appID: "app").filter { $0.username == name }.map(\.keyID)
            _ = try await authenticator.authenticate(keyIDs: keyIDs, transaction: nil, context: Self.context)
        }

        func accountsAtNextStart() async throws -> [String] {
            try await authenticator.discardUnusableKeys(appID: "app")
            return try await authenticator.registrations(appID: "app").compactMap(\.username)
        }
    }

    @Test(arguments: [["old", "new"], ["new", "old"]], [-3, -5])
    func aDeadKeyGoesAloneWhicheverSignsFirst(order: [String], refusal: Int) async throws {
        let phone = try await UpdatedPhone(storage)
        SecureEnclave.refusals.withLock { $0[phone.oldKey] = refusal }
        for name in order {
            #expect(await failure { try await phone.sign(as: name) } == (name == "old" ? "UAFError" : nil))
        }
        #expect(try await phone.accountsAtNextStart() == ["new"])
    }

    /// The key is refused at first. Then either a fresh key fails too, or the trouble is over when that one signs.
    @Test(arguments: [true, false])
    func aPassingErrorCostsNoKey(freshKeyFails: Bool) async throws {
        let phone = try await UpdatedPhone(storage)
        SecureEnclave.refusals.withLock { $0[phone.oldKey] = -3 }
        phone.hasPassedCheck.withLock { $0 = false }
        let system = Task { [oldKey = phone.oldKey] in
            let prompt = try await LAContext.prompts.next()
            if !freshKeyFails { SecureEnclave.refusals.withLock { $0[oldKey] = nil } }
            prompt.answer(freshKeyFails ? -1000 : 0)
        }
        defer { system.cancel() }
        #expect(await failure { try await phone.sign(as: "old") } == (freshKeyFails ? "failed" : nil))
        #expect(try await phone.accountsAtNextStart() == ["old", "new"])
    }

    @Test func anEmptyReasonNeverReachesThePrompt() async throws {
        let check = Task { try await Biometrics(reason: "").verifyUser() }
        let prompt = try await LAContext.prompts.next()
        prompt.answer(0)
        try await check.value
        #expect(prompt.localizedReason == UserMessage.confirmIdentity.text())
    }
}
