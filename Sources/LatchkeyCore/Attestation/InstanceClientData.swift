import LatchkeyCoding
import LatchkeyCrypto

/// The `client_data` of an app instance's requests. Both sides build it, so its bytes are fixed.
package enum InstanceClientData {
    package static func initialization(nonce: String, tag: String) -> [UInt8] {
        JSON.Object(["nonce": nonce, "hardware_key_tag": tag]).json.serialized
    }

    package static func keyBinding(nonce: String, key: PublicKey) -> [UInt8] {
        JSON.Object(["nonce": nonce, "jwk_thumbprint": key.thumbprint]).json.serialized
    }
}
