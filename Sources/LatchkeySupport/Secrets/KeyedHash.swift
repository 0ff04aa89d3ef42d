import LatchkeyCoding
import LatchkeyCrypto

/// HMAC under the server's secret, for a named purpose: MACs, derived keys, and hashes of short secrets.
package struct KeyedHash: Sendable {
    private let key: [UInt8]

    package init(key: [UInt8]) {
        self.key = key
    }

    package func hash(_ purpose: String, _ parts: String...) -> [UInt8] {
        Hash.sha256.hmac(([purpose] + parts).json.serialized, key: key)
    }
}
