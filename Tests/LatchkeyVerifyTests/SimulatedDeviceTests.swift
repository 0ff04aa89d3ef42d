import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting
import LatchkeyVerify
import Testing

/// Walks both platforms through initialization, key binding and renewal, as the SDK and the server do.
struct SimulatedDeviceTests {
    let storage = MemoryStateStore()
    let root: TestAttestationRoot

    init() async throws {
        root = try await TestAttestationRoot.stored(in: storage)
    }

    func iPhone() -> SimulatedIPhone { SimulatedIPhone(appID: "TEAM.app", root: root, store: storage) }
    func android() -> SimulatedAndroidPhone {
        SimulatedAndroidPhone(packageName: "app", certificateDigest: [7], root: root, store: storage)
    }

    func challenge(_ nonce: String, _ tag: String) -> [UInt8] {
        #"{"nonce":"\#(nonce)","hardware_key_tag":"\#(tag)"}"#.bytes.sha256
    }
    func clientData(_ nonce: String, _ key: PublicKey) -> [UInt8] {
        #"{"nonce":"\#(nonce)","jwk_thumbprint":"\#(key.thumbprint)"}"#.bytes
    }

    @Test func bindsAKeyOnAnIPhone() async throws {
        let verifier = AppAttestVerifier(apps: [AppleApp(appID: "TEAM.app")], extraRoots: try TrustRoots(pem: root.pem))
        let tag = try await iPhone().newHardwareKeyTag()
        let attestation = try await iPhone().attestHardwareKey(tag: tag, challenge: challenge("n", tag))
        #expect(try KeyAttestation(json: attestation.json) == attestation)
        #expect(try KeyAttestation(itWallet: attestation.itWallet) == attestation)
        var key = try verifier.verify(
            attestation: attestation.bytes, keyID: [UInt8](base64URL: tag), clientDataHash: challenge("n", tag)
        ).key
        var boundKeys: [PublicKey] = []
        for nonce in ["first", "renewal"] {
            let evidence = try await iPhone().bindKey(
                named: "dpop", renewing: nonce == "renewal", hardwareKeyTag: tag, nonce: nonce)
            let hash = clientData(nonce, evidence.key.publicKey).sha256
            let assertion = try verifier.verify(
                assertion: evidence.keyAttestation.bytes, clientDataHash: hash, key: key)
            #expect(assertion.signature == evidence.hardwareSignature)
            key.counter = assertion.counter
            boundKeys.append(evidence.key.publicKey)
        }
        #expect(key.counter == 2 && boundKeys[0] == boundKeys[1])
        await #expect(throws: PlatformAttestationError.self) {
            try await iPhone().attestHardwareKey(tag: tag, challenge: [1])
        }
    }

    @Test func bindsAKeyOnAndroid() async throws {
        let verifier = AndroidKeyVerifier(
            apps: [AndroidApp(packageName: "app", certificateDigests: [[7]])], extraRoots: try TrustRoots(pem: root.pem)
        )
        let tag = try await android().newHardwareKeyTag()
        let attestation = try await android().attestHardwareKey(tag: tag, challenge: challenge("n", tag))
        #expect(try KeyAttestation(json: attestation.json) == attestation)
        #expect(try KeyAttestation(itWallet: attestation.itWallet) == attestation)
        let hardware = try verifier.verify(
            chain: attestation.chain, challenge: challenge("n", tag), statusList: .init())
        #expect(try await hardware.serials.first == android().certificateSerial())
        for nonce in ["first", "renewal"] {
            let evidence = try await android().bindKey(
                named: "dpop", renewing: nonce == "renewal", hardwareKeyTag: tag, nonce: nonce)
            let attested = try verifier.verify(
                chain: evidence.keyAttestation.chain, challenge: challenge(nonce, tag), statusList: .init())
            #expect((attested.publicKey == evidence.key.publicKey) == (nonce == "first"))
            let signed = clientData(nonce, evidence.key.publicKey)
            #expect(
                hardware.publicKey?.isValidSignature(evidence.hardwareSignature, of: signed, scheme: .ecdsa(.sha256))
                    == true)
        }
    }

    @Test func saysWhenTheKeyIsLost() async throws {
        for device: any PlatformAttestation in [iPhone(), android()] {
            let tag = try await device.newHardwareKeyTag()
            _ = try await device.attestHardwareKey(tag: tag, challenge: [1])
            _ = try await device.bindKey(named: "dpop", renewing: false, hardwareKeyTag: tag, nonce: "n")
            try await device.deleteAllKeys()
            let renewal = await #expect(throws: PlatformAttestationError.self) {
                try await device.bindKey(named: "dpop", renewing: true, hardwareKeyTag: tag, nonce: "n")
            }
            #expect(renewal?.reason == "the bound key is gone")
            let error = await #expect(throws: PlatformAttestationError.self) {
                try await device.sign([1], withHardwareKey: tag)
            }
            #expect(error?.code == .keyLost)
        }
    }

    @Test func keepsItsRootAndLeavesNewerStateAlone() async throws {
        #expect(try await TestAttestationRoot.stored(in: storage).pem == root.pem)
        storage.write("simulated-device", #"{"version":2}"#.bytes)
        await #expect(throws: MalformedInput.self) { try await iPhone().deleteAllKeys() }
    }
}
