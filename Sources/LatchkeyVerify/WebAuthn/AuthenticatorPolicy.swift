import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Which authenticators may register. The default accepts all.
///
/// To get any attestation at all, set the options' `attestation` to `direct`.
public struct AuthenticatorPolicy: Sendable {
    /// Roots that may vouch for any model.
    public var roots = TrustRoots()
    /// Names models, gives each its own roots, and reports those that are compromised.
    public var metadata = AuthenticatorMetadata()
    /// A chain that it names is not trusted. Set it if the roots or the metadata include Google's.
    public var statusList = AndroidStatusList()
    /// Refuses a credential unless its attestation is `trusted`.
    public var requiresAttestation = false
    /// The AAGUIDs that may register, or nil for any. Anyone can claim an AAGUID, so a list requires attestation.
    public var allowedModels: Set<UUID>?
    /// Refuses a credential that is eligible for backup. Without attestation, that is the authenticator's word.
    public var requiresDeviceBound = false
    /// Refuses a model that the metadata reports as revoked or compromised.
    public var refusesCompromisedModels = true

    public init() {}

    /// Whether an attestation could make any difference.
    package var usesAttestation: Bool {
        requiresAttestation || allowedModels != nil || !roots.certificates.isEmpty
            || metadata.entries.contains { $0.aaid == nil }
    }

    /// Steps 23 and 24 of section 7.1.
    func assess(_ object: AttestationObject, paths: [TrustPath], at time: Date) throws -> (
        trust: AttestationTrust, modelName: String?, isHardware: Bool
    ) {
        let certified = paths.filter { !$0.certificates.isEmpty }
        var claimedModels = metadata.entries(aaguid: object.aaguid)
        var vouchedModels: [AuthenticatorMetadata.Entry] = []
        var provenAAGUIDs: Set<UUID> = []
        var isTrusted = false
        for path in certified {
            let models =
                try path.kind == .u2f
                ? metadata.entries(keyIdentifier: path.certificates[0].keyIdentifier())
                : metadata.entries(aaguid: object.aaguid)
            claimedModels = models + claimedModels
            guard !path.isListed(in: statusList) else { continue }
            let isUnderOwnRoot = path.leads(to: roots.certificates, at: time)
            let vouched = models.filter { isUnderOwnRoot || path.leads(to: $0.roots, at: time) }
            vouchedModels += vouched
            provenAAGUIDs.formUnion(vouched.compactMap(\.aaguid))
            if isUnderOwnRoot, path.kind != .u2f { provenAAGUIDs.insert(object.aaguid) }
            isTrusted = isTrusted || isUnderOwnRoot || !vouched.isEmpty
        }
        let chain = certified.flatMap(\.certificates)
        if refusesCompromisedModels, let status = claimedModels.firstResult(of: { $0.compromise(of: chain) }) {
            throw VerificationError(.modelCompromised, "the metadata reports \(status) for this authenticator")
        }
        try check(
            isTrusted || !requiresAttestation && allowedModels == nil, .untrustedAttestation,
            certified.isEmpty
                ? "the authenticator gave no certificate to prove its model"
                : "the attestation's certificates do not lead to a trusted root, are revoked, or are not valid at this time"
        )
        try check(
            allowedModels?.isDisjoint(with: provenAAGUIDs) != true, .modelNotAllowed,
            "the authenticator is not proven to be of an allowed model; it claims \(object.aaguid)")
        try check(
            !requiresDeviceBound || !object.data.flags.contains(.backupEligible), .notDeviceBound,
            "the credential can be synced to other devices")
        let trust: AttestationTrust =
            isTrusted ? .trusted : paths.isEmpty ? .absent : certified.isEmpty ? .selfSigned : .untrusted
        let name = (isTrusted ? vouchedModels : claimedModels).firstResult(of: \.name)
        let isClaimUsable = !isTrusted || provenAAGUIDs.contains(object.aaguid)
        // SafetyNet vouches for a device and says nothing of where the key is, and a compound statement may hold it.
        let isHardware =
            !vouchedModels.isEmpty && vouchedModels.allSatisfy(\.protectsKeysInHardware)
            && paths.allSatisfy(\.mayBeInHardware)
            && !["android-safetynet", "compound"].contains(object.format)
            && !object.data.flags.contains(.backupEligible)
        return (trust, name ?? (isClaimUsable ? metadata.modelName(aaguid: object.aaguid) : nil), isHardware)
    }
}
