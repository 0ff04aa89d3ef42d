import LatchkeyCoding
import LatchkeyCore

extension UAFRelyingParty {
    /// The assertions that met the policy, all of one owner. Throws `VerificationError`.
    ///
    /// `keys` must hold each of the response's `keyNames` that is registered, to any user: for one that is missing
    /// the status is 1481, on which many clients delete it. `owner` is the user expected, or nil for whoever it is.
    public func verifyAuthentication(
        _ response: UAFResponse, for challenge: UAFChallenge, keys: [UAFKey], owner: String?
    ) throws -> [VerifiedUAFAssertion] {
        var owner = owner
        return try verifyAssertions(of: response, for: challenge, as: .authentication) {
            assertion, envelope, metadata in
            guard var key = keys.first(where: { $0.name == assertion.key }) else {
                throw VerificationError(.uafUnknownKey, "the key is not registered")
            }
            try check(
                assertion.knownAlgorithm() == UAFAlgorithm(key.algorithm), .uafAlgorithm,
                "the key was registered for another algorithm")
            // What follows tells something about the key, so only its holder gets that far.
            try assertion.checkSignature(by: key.publicKey)
            try check(key.owner.isSameBytes(as: owner ?? key.owner), .uafWrongOwner, "the key is another user's")
            try metadata.checkBatch(key.attestationChain.map(Certificate.init(der:)))
            try Self.checkTransaction(of: assertion, for: challenge, by: metadata)
            try check(
                assertion.signCounter > key.signCounter || (assertion.signCounter == 0 && key.signCounter == 0),
                .uafCounter, "the sign counter did not grow, so the key may have been copied")
            owner = key.owner
            (key.signCounter, key.authenticatorVersion) = (assertion.signCounter, assertion.authenticatorVersion)
            return VerifiedUAFAssertion(key: key, metadata: metadata, assertion: envelope.assertion)
        }
    }

    /// The specification compares the hash only in mode 2, which would let a client skip the display by using mode 1.
    private static func checkTransaction(of assertion: UAFAssertion, for challenge: UAFChallenge, by model: UAFMetadata)
        throws
    {
        guard !challenge.transactionHashes.isEmpty else {
            return try check(
                assertion.mode == UAFAssertion.userVerifiedMode && assertion.transactionHash.isEmpty, .uafTransaction,
                "no transaction was sent, so the mode must be 1 and the transaction hash empty")
        }
        try check(
            assertion.mode == UAFAssertion.transactionConfirmedMode, .uafTransaction,
            "the user did not confirm the transaction")
        guard let confirmed = challenge.renderings.first(where: { $0.hash == assertion.transactionHash }) else {
            throw VerificationError(
                .uafTransaction, "the user confirmed something other than the transaction that was sent")
        }
        let type = confirmed.isImage ? UAFTransaction.imageType : UAFTransaction.textType
        try check(
            model.traits.tcDisplay != 0 && model.traits.tcDisplayContentType == type, .uafPolicy,
            "the model \(model.traits.aaid) has no display for \(type)")
    }
}
