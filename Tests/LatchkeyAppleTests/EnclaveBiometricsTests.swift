import LatchkeyCore
import LatchkeyCrypto
import LatchkeyUAF
import Testing

@testable import LatchkeyApple

struct EnclaveBiometricsTests {
    /// The sensor and the Secure Enclave at one moment.
    private struct Hardware: UserVerifier, KeyStore, SigningKey {
        let state: UInt8
        let refusal: DeviceError.Code?
        let publicKey: PublicKey

        var isHardwareBacked: Bool { true }

        func enrolment() -> [UInt8]? { [state] }
        func verifyUser() {}
        func createKey(named name: String) -> any SigningKey { self }
        func key(named name: String) -> (any SigningKey)? { self }
        func deleteKey(named name: String) {}

        func signature(of message: [UInt8]) throws -> [UInt8] {
            if let refusal { throw DeviceError(refusal, "refused") }
            return message
        }
    }

    private typealias Launch = (system: Int64, state: UInt8, refusal: DeviceError.Code?)

    /// The enrolment that is reported at each launch, before a key is asked to sign.
    private func reported(_ launches: [Launch]) async throws -> [UInt8] {
        let (store, key) = (MemoryStateStore(), try PrivateKey(generating: .p256).publicKey)
        var reported: [UInt8] = []
        for (system, state, refusal) in launches {
            let hardware = Hardware(state: state, refusal: refusal, publicKey: key)
            let enclave = EnclaveBiometrics(verifier: hardware, keys: hardware, store: store, systemVersion: system)
            reported += try await enclave.enrolment() ?? []
            _ = try? await enclave.key(named: "k")?.signature(of: [1])
        }
        return reported
    }

    @Test func onlyAChangeThatComesWithAnUpdateIsLeftToTheEnclave() async throws {
        let cases: [(story: String, launches: [Launch], expected: [UInt8])] = [
            ("a new finger", [(17, 1, nil), (17, 2, nil)], [1, 2]),
            ("an update", [(17, 1, nil), (18, 2, nil), (18, 2, nil)], [1, 1, 1]),
            ("an update and an error", [(17, 1, nil), (18, 2, .failed), (18, 2, nil)], [1, 1, 1]),
            ("an update, then a new finger", [(17, 1, nil), (18, 2, nil), (18, 3, nil)], [1, 1, 3]),
            ("a new finger after an update", [(17, 1, nil), (18, 1, nil), (18, 2, nil)], [1, 1, 2]),
        ]
        for (story, launches, expected) in cases { #expect(try await reported(launches) == expected, "\(story)") }
    }
}
