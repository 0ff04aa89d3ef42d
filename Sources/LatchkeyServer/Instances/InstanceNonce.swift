/// A nonce is an empty seal: asking for one writes nothing, and it fits in the 128 bytes of an Android challenge.
struct InstanceNonce: Sealable {
    static let purpose = "instance nonce"
    static let lifetime: Int64 = 300

    var json: JSON { JSON.Object().json }

    /// The proof to spend with the request's effect. A spent nonce is refused now, before any costly check.
    static func unspent(_ text: String, at now: Int64, services: Services) async throws -> Proof {
        let invalid = VerificationError(.nonceInvalid, "the nonce is invalid, expired, or already used")
        guard let once = services.sealer.open(Self.self, from: text, at: now)?.singleUse,
            try await !services.database.read({ try $0.isSpent(once) })
        else { throw invalid }
        return Proof(singleUse: once, ifReplayed: invalid)
    }
}

extension InstanceNonce {
    init(json: JSON.Object) {}
}
