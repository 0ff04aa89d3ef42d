/// Computes values that only this server can, each for a named purpose: MACs, and hashes of short secrets.
struct Tagger: Sendable {
    let key: [UInt8]

    func tag(_ purpose: String, _ parts: String...) -> [UInt8] {
        Hash.sha256.hmac(([purpose] + parts).json.serialized, key: key)
    }
}
