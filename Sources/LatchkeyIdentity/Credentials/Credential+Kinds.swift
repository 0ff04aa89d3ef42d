import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyStore

/// A credential that is known to be a UAF key.
package struct UAFCredential: Sendable {
    package let credential: Credential
    package let details: UAFKeyDetails

    package init?(_ credential: Credential) {
        switch credential.details {
        case .uaf(let details): self.details = details
        case .passkey: return nil
        }
        self.credential = credential
    }
}

/// A credential that is known to be a WebAuthn one.
package struct PasskeyCredential: Sendable {
    package let credential: Credential
    package let details: PasskeyDetails

    package init?(_ credential: Credential) {
        switch credential.details {
        case .passkey(let details): self.details = details
        case .uaf: return nil
        }
        self.credential = credential
    }

    package var userHandle: [UInt8] { details.userHandle ?? credential.userID.bytes }
}

extension Credential {
    /// Whether trusted attestation showed that the key cannot leave its hardware.
    package var isAttestedHardware: Bool {
        switch details {
        case .passkey(let passkey): !isSynced && passkey.isHardwareProtected == true
        case .uaf(let key): key.isHardwareProtected
        }
    }

    package var model: String? {
        switch details {
        case .passkey(let passkey): passkey.model
        case .uaf(let key): key.model
        }
    }
}

extension [Credential] {
    package var passkeys: [PasskeyCredential] { compactMap(PasskeyCredential.init) }
    package var uafKeys: [UAFCredential] { compactMap(UAFCredential.init) }
}

extension UAFKeyName {
    /// A hash, since a KeyID may have 2048 bytes.
    package var credentialID: String { "uaf." + (aaid.canonical.bytes + keyID).sha256.base64URL }
}
