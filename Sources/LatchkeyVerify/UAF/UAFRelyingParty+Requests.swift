import LatchkeyCoding
import LatchkeyCore

extension UAFRelyingParty {
    /// Which keys a deregistration takes away.
    public struct DeregistrationScope: Sendable {
        fileprivate let wildcard: UAFRequest.Removal?

        /// Only those that are listed.
        public static let listed = Self(wildcard: nil)
        /// Every key under the AppID, of any account on the device.
        public static let everything = Self(wildcard: UAFRequest.Removal(aaid: nil, keyID: nil))

        /// Every key of this model under the AppID, of any account on the device.
        public static func model(_ aaid: AAID) -> Self { Self(wildcard: UAFRequest.Removal(aaid: aaid, keyID: nil)) }
    }

    /// `existingKeys` are the user's, so that no authenticator registers twice.
    public func registrationRequest(
        _ challenge: UAFChallenge, username: String, existingKeys: [UAFKeyName], serverData: String?
    ) throws -> String {
        try check(challenge.operation == .registration, .uafWrongChallenge, "the challenge is not for a registration")
        try check(
            (1...128).contains(username.unicodeScalars.count), .malformed, "a UAF username has 1 to 128 characters")
        var policy = try policyToSend(accepting: policy.accepted)
        policy.disallowed += existingKeys.map { MatchCriteria(models: [$0.aaid], keyIDs: [$0.keyID]) }
        return try message(.registration, serverData: serverData) { _ in
            .registration(challenge: challenge.value.base64URL, username: username, policy: policy)
        }
    }

    /// With `keys`, the request names those of them that the policy accepts and that can show the transaction. That
    /// tells its reader who is registered, so leave them out for a stranger.
    public func authenticationRequest(_ challenge: UAFChallenge, keys: [UAFKey]? = nil, serverData: String?) throws
        -> String
    {
        try check(
            challenge.operation == .authentication && challenge.transactions.count == challenge.transactionHashes.count,
            .uafWrongChallenge, "the challenge is not a fresh one for an authentication")
        let policy = try policyToSend(
            accepting: keys.map { alternatives(naming: $0, showing: challenge.transactions) } ?? policy.accepted)
        return try message(.authentication, serverData: serverData) { _ in
            .authentication(challenge: challenge.value.base64URL, transactions: challenge.transactions, policy: policy)
        }
    }

    /// Delete the keys first: no response comes. Version 1.0 has no wildcard, so its clients are sent `keys` instead.
    public func deregistrationRequest(_ keys: [UAFKeyName], scope: DeregistrationScope = .listed) throws -> String {
        let listed = keys.map { UAFRequest.Removal(aaid: $0.aaid, keyID: $0.keyID) }
        return try message(.deregistration, serverData: nil) { version in
            let wildcard = version >= UAFRequest.firstVersionWithWildcards ? scope.wildcard : nil
            return (wildcard.map { [$0] } ?? listed.unlessEmpty).map { .deregistration($0) }
        }
    }

    private func policyToSend(accepting accepted: [[MatchCriteria]]) throws -> UAFPolicy {
        try check(!accepted.isEmpty, .uafPolicy, "there is no authenticator that the policy accepts")
        let revoked = revokedModels.unlessEmpty.map { [MatchCriteria(models: $0)] } ?? []
        return UAFPolicy(accepted: accepted, disallowed: policy.disallowed + revoked)
    }

    /// The policy's alternatives that these keys can meet, each narrowed to those keys.
    private func alternatives(naming keys: [UAFKey], showing renderings: [UAFTransaction]) -> [[MatchCriteria]] {
        let usable = keys.compactMap { key -> MatchCriteria.Candidate? in
            guard let model = metadata(for: key.name.aaid), !model.isRevoked else { return nil }
            var candidate = model.candidate(holding: key)
            // The device may have been updated since, and may spell its AAID otherwise than the metadata.
            (candidate.version, candidate.traits.aaid) = (nil, key.name.aaid)
            let canShow = renderings.isEmpty || renderings.contains(where: candidate.traits.canShow)
            return canShow && !policy.rulesOut(candidate) ? candidate : nil
        }
        return policy.accepted.filter { policy.assignment(of: usable, to: $0) != nil }.map { alternative in
            alternative.map { criteria in
                let matching = usable.filter(criteria.matches)
                let models = Set(matching.map(\.traits.aaid)).sorted { $0.canonical < $1.canonical }
                return MatchCriteria(models: models, keyIDs: matching.flatMap(\.keyIDs))
            }
        }
    }

    private func message(_ operation: UAFOperation, serverData: String?, body: (UAFVersion) -> UAFRequest.Body?) throws
        -> String
    {
        try check(
            (1...UAFHeader.maximumServerDataLength).contains(serverData?.utf8.count ?? 1), .malformed,
            "serverData must have 1 to \(UAFHeader.maximumServerDataLength) characters")
        let asksAndroid = operation == .registration && asksForAndroidKeyAttestation
        let elements = versions.sorted(by: >).compactMap { version in
            let header = UAFHeader(
                version: version, operation: operation, appID: appID, serverData: serverData,
                extensions: asksAndroid && version.minor > 0
                    ? [UAFExtension(id: UAFExtension.androidKeyAttestation)] : [])
            return body(version).map { UAFRequest(header: header, body: $0) }
        }
        try check(!elements.isEmpty, .malformed, "the request would be empty")
        return elements.jsonText
    }
}
