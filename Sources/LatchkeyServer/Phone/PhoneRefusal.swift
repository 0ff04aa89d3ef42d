/// The errors of the phone protocol.
enum PhoneRefusal {
    static let replayed = Refusal(400, "replayed", "this request has been seen before; sign a new one")
    static let unknownDevice = Refusal(401, "unknown_device", "this device key has never enrolled")
    static let deviceRevoked = Refusal(401, "device_revoked", "the device has been revoked; enrol with a new key")
    static let attestationRequired = Refusal(403, "attestation_required", "only an attested app may do this")
    static let notEnrolled = Refusal(403, "not_enrolled", "the device has no key that could answer this")
    static let notFound = Refusal.notFound("there is no such operation for this device")
    static let expired = Refusal(410, "expired", "the operation has expired")
    static let alreadyUsed = Refusal(410, "already_used", "the operation has been used or answered already")
    static let cancelled = Refusal(410, "cancelled", "the operation has been cancelled")

    /// An invitation's refusals are worded for a bearer token. A phone gets the same errors for every kind of link.
    static func rewording(_ refusal: Refusal) -> Refusal {
        guard refusal.code == "invalid_token", let reason = refusal.members["reason"]?.string else { return refusal }
        if ["code_required", "wrong_code"].contains(reason) {
            return Refusal(400, reason, refusal.description).adding(["attempts_left": refusal.members["attempts_left"]])
        }
        let known = [
            "used": alreadyUsed, "expired": expired, "cancelled": cancelled, "unknown": notFound,
            "device_revoked": deviceRevoked,
        ]
        return known[reason] ?? refusal
    }
}
