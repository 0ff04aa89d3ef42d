import LatchkeyCoding
import LatchkeyCore
import LatchkeySupport
import LatchkeyVerify

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

struct WebAuthnSettings: Sendable {
    let userVerification: Requirement
    let residentKey: Requirement
    /// Whether a `login_hint` gets an allow list, which credentials that are not discoverable need.
    let listsCredentialsForHint: Bool
    /// Without the metadata, which changes while the server runs.
    private(set) var policy = AuthenticatorPolicy()

    init(reader: SettingsReader) throws {
        userVerification = Requirement(
            rawValue: try reader.choice("user_verification", of: ["required", "preferred"]) ?? "required")
        residentKey = Requirement(
            rawValue: try reader.choice("resident_key", of: ["required", "preferred", "discouraged"]) ?? "required")
        listsCredentialsForHint = try reader.optional("list_credentials_for_hint", .bool) ?? false
        policy.roots = try reader.roots("roots")
        policy.requiresAttestation = try reader.optional("require_attestation", .bool) ?? false
        policy.requiresDeviceBound = try reader.optional("require_device_bound", .bool) ?? false
        let aaguid = JSON.Shape<UUID>("an AAGUID") { $0.string.flatMap(UUID.init(uuidString:)) }
        policy.allowedModels = try reader.optional("allowed_models", .list(of: aaguid)).map(Set.init)
        guard policy.allowedModels?.isEmpty != true else {
            throw reader.error("allowed_models", "is empty, so nobody could register; add an AAGUID, or remove it")
        }
        guard residentKey == .required || listsCredentialsForHint else {
            throw reader.error(
                "resident_key", "allows keys that could never sign in; set list_credentials_for_hint too")
        }
    }
}
