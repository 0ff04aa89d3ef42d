import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyUAF

/// A key that can tell its own end from an error that will pass.
protocol PerishableKey: SigningKey {
    /// Nil means that the key will never sign again. Any failure short of that is thrown.
    func signatureUnlessDead(of message: [UInt8]) async throws -> [UInt8]?
}

/// Biometrics together with keys that the Secure Enclave ties to them, kept usable across a system update.
///
/// The system's record of what is enrolled can change at a major update although no face or finger has. Believing it
/// would destroy every user's key on the same day. So such a change is passed over, and the Secure Enclave decides:
/// it signs only if the biometrics are the same. Each key is judged alone, since one that was made after the change
/// has the same reported enrolment as those that died of it.
struct EnclaveBiometrics: UserVerifier, KeyStore {
    private struct Record: Sendable, Equatable {
        var state: [UInt8]
        var systemVersion: Int64
        /// What is reported. It differs from `state` once a change has been passed over.
        var enrolment: [UInt8]
    }

    private struct Key: SigningKey {
        let key: any PerishableKey

        var publicKey: PublicKey { key.publicKey }

        func signature(of message: [UInt8]) async throws -> [UInt8] {
            if let signature = try await key.signatureUnlessDead(of: message) { return signature }
            // The authenticator gives the key up at this error.
            throw UAFError(.keyDisappearedPermanently, "the Secure Enclave no longer accepts the key")
        }
    }

    private static let itemName = "biometrics"
    private static let version: Int64 = 1

    let verifier: any UserVerifier
    let keys: any KeyStore
    let store: any StateStore
    /// The major version alone.
    let systemVersion: Int64

    var isHardwareBacked: Bool { keys.isHardwareBacked }

    func verifyUser() async throws { try await verifier.verifyUser() }

    func enrolment() async throws -> [UInt8]? {
        guard let state = try await verifier.enrolment() else { return nil }
        return try await update { known in
            let fresh = Record(state: state, systemVersion: systemVersion, enrolment: state)
            guard var record = known, record.state == state || record.systemVersion != systemVersion else {
                return fresh
            }
            (record.state, record.systemVersion) = (state, systemVersion)
            return record
        }.enrolment
    }

    func createKey(named name: String) async throws -> any SigningKey { try await keys.createKey(named: name) }
    func deleteKey(named name: String) async throws { try await keys.deleteKey(named: name) }

    func key(named name: String) async throws -> (any SigningKey)? {
        let key = try await keys.key(named: name)
        guard let perishable = key as? any PerishableKey else { return key }
        return Key(key: perishable)
    }

    private func update(_ change: @Sendable (Record?) -> Record) async throws -> Record {
        try await store.withLock(Self.itemName) {
            let known = try await store.readVersioned(Self.itemName, version: Self.version).map {
                try Record(
                    state: $0.require("state", .bytes), systemVersion: $0.require("system_version", .integer),
                    enrolment: $0.require("enrolment", .bytes))
            }
            let record = change(known)
            guard record != known else { return record }
            let item = JSON.Object([
                "version": Self.version, "state": record.state.base64URL, "system_version": record.systemVersion,
                "enrolment": record.enrolment.base64URL,
            ])
            try await store.write(Self.itemName, item.json.serialized)
            return record
        }
    }
}
