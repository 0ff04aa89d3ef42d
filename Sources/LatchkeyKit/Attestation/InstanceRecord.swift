import LatchkeyCoding
import LatchkeyCrypto

/// What is saved of an app instance.
struct InstanceRecord: Sendable {
    static let version: Int64 = 1

    /// Of the hardware key. Without `isRegistered`, it names a key that the vendor was not there to attest.
    var tag: String?
    var isRegistered = false
    /// The newest client attestation. There is one once the server knows the bound key.
    var attestation: String?
    /// When hardware keys were lately attested, by the device's clock.
    var enrolments: [Int64] = []

    init(stored: JSON.Object?) {
        tag = stored?["tag"]?.string
        isRegistered = stored?["registered"]?.bool ?? false
        attestation = stored?["attestation"]?.string
        enrolments = stored?["enrolments"].flatMap(JSON.Shape.list(of: .numericDate).read) ?? []
    }

    var stored: JSON.Object {
        JSON.Object([
            "version": Self.version, "tag": tag, "registered": isRegistered, "attestation": attestation,
            "enrolments": enrolments,
        ])
    }

    /// The attestation, unless it is about to expire. `now` is the provider's time.
    func attestation(goodAt now: Int64) -> String? {
        let expiry = try? UnverifiedJWT(attestation ?? "").unverifiedClaims.require("exp", .numericDate)
        return expiry ?? 0 > now + 30 ? attestation : nil
    }
}
