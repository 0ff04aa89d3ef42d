import LatchkeyCoding
import LatchkeyCore

/// The client extensions of a registration: prf, credProps, credProtect, credBlob, largeBlob and minPinLength.
struct CreationExtensions {
    private static let protections: [String: SecurityKey.Protection] = [
        "userVerificationOptional": .verificationOptional,
        "userVerificationOptionalWithCredentialIDList": .verificationOrID,
        "userVerificationRequired": .verificationRequired,
    ]

    private let wantsPRF: Bool
    private let wantsHMACSecret: Bool
    private let wantsProperties: Bool
    private let wantsMinimumPINLength: Bool
    private let protection: SecurityKey.Protection?
    private let enforcedProtection: SecurityKey.Protection?
    private let blob: [UInt8]?
    private let largeBlob: Requirement?

    init(_ inputs: JSON.Object) throws {
        let prf = try inputs.optional("prf", .object)
        guard prf?["evalByCredential"] == nil else { throw MalformedInput("\"evalByCredential\" is for assertions") }
        wantsPRF = prf != nil
        wantsHMACSecret = try inputs.optional("hmacCreateSecret", .bool) == true
        wantsProperties = try inputs.optional("credProps", .bool) == true
        wantsMinimumPINLength = try inputs.optional("minPinLength", .bool) == true
        protection = try inputs.optional(
            "credentialProtectionPolicy",
            JSON.Shape("a policy of credProtect") { $0.string.flatMap { Self.protections[$0] } })
        let enforces = try inputs.optional("enforceCredentialProtectionPolicy", .bool) == true
        enforcedProtection = enforces && protection != .verificationOptional ? protection : nil
        blob = try inputs.optional("credBlob", .bytes)
        largeBlob = try inputs.optional("largeBlob", .object).map {
            guard $0["read"] == nil, $0["write"] == nil else {
                throw MalformedInput("\"read\" and \"write\" are for assertions")
            }
            return try $0.optional("support", .string) == "required" ? .required : .preferred
        }
    }

    func apply(to request: inout SecurityKey.CredentialRequest, for info: SecurityKey.Info) throws {
        guard enforcedProtection == nil || info.extensions.contains("credProtect") else {
            throw SecurityKeyError.lacks("the protection that the service demands")
        }
        let canHoldLargeBlob = info.offers("largeBlobs") && request.isDiscoverable
        guard largeBlob != .required || canHoldLargeBlob else {
            throw SecurityKeyError.lacks("a large blob for this credential")
        }
        request.wantsHMACSecret = wantsPRF || wantsHMACSecret
        request.protection = protection
        request.blob = blob
        request.wantsLargeBlobKey = largeBlob != nil && canHoldLargeBlob
        request.wantsMinimumPINLength = wantsMinimumPINLength
    }

    /// What the service demanded must be in the key's answer, not only among its claims.
    func check(_ credential: SecurityKey.NewCredential) throws {
        guard (credential.protection?.rawValue ?? 0) >= enforcedProtection?.rawValue ?? 0,
            largeBlob != .required || credential.largeBlobKey != nil
        else { throw SecurityKeyError.lacks("an extension that the service demands") }
    }

    func results(of credential: SecurityKey.NewCredential, _ request: SecurityKey.CredentialRequest) -> JSON.Object {
        var results = JSON.Object()
        if wantsProperties { results["credProps"] = JSON.Object(["rk": request.isDiscoverable]).json }
        if wantsPRF { results["prf"] = JSON.Object(["enabled": credential.hasHMACSecret]).json }
        if wantsHMACSecret { results["hmacCreateSecret"] = .bool(credential.hasHMACSecret) }
        if blob != nil { results["credBlob"] = .bool(credential.hasBlob) }
        if largeBlob != nil { results["largeBlob"] = JSON.Object(["supported": credential.largeBlobKey != nil]).json }
        return results
    }
}
