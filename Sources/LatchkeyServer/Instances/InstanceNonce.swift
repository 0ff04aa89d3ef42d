/// A nonce is an empty seal: asking for one writes nothing, and it fits in the 128 bytes of an Android challenge.
struct InstanceNonce: Sealable {
    static let purpose = "instance nonce"
    static let lifetime: Int64 = 300

    var json: JSON { JSON.Object().json }
}

extension InstanceNonce {
    init(json: JSON.Object) {}
}
