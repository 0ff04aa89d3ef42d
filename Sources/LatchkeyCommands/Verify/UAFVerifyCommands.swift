import LatchkeyCoding
import LatchkeyCore
import LatchkeyVerify

enum UAFVerifyCommands {
    static let all = [uaf]

    private static let uaf = Command(
        name: "uaf", summary: "Verify a FIDO UAF response saved as JSON, or a bare assertion saved as base64.",
        operands: ["FILE"],
        options: [
            Option("public-key", "KEY", summary: "The registered key, in base64, to check an authentication with."),
            Option("metadata", "FILE", summary: "Metadata for the model, to check its attestation with."),
            VerifyCommands.timeOption, .json,
        ]
    ) { invocation in
        let key = try invocation.value("public-key", as: "base64") {
            try PEM.decode($0, label: "PUBLIC KEY").first ?? [UInt8](anyBase64: $0)
        }
        let time = try invocation.verificationTime()
        let metadata = try invocation.value("metadata").map { try UAFMetadata.all(inFile: $0, at: time) }

        var findings = Findings(members: ["aaid", "key_id", "sign_counter", "signature"])
        try findings.report(for: invocation, malformed: .malformed) { findings, text in
            let all = try UAFInspection.all(in: text, publicKey: key, metadata: metadata, at: time)
            // Of several assertions, the one to explain is the first that fails.
            guard let found = all.first(where: { $0.failure != nil }) ?? all.first else { return }
            findings.describe(found, hasMetadata: metadata != nil)
            findings.add("assertion_count", "Assertions", all.count)
            if let failure = found.failure { throw failure }
        }
    }
}

extension Findings {
    fileprivate mutating func describe(_ found: UAFInspection, hasMetadata: Bool) {
        let (assertion, newKey) = (found.assertion, found.assertion.newKey)
        add(
            "signature", "Signature", found.signature.rawValue,
            text: found.signature == .unchecked ? "NOT CHECKED; an authentication needs --public-key" : nil)
        add("operation", "Operation", newKey == nil ? "authentication" : "registration")
        add("aaid", "Model (AAID)", assertion.key.aaid.description)
        add("authenticator_version", "Model's version", Int(assertion.authenticatorVersion))
        add("key_id", "KeyID", assertion.key.keyID.base64URL)
        add("sign_counter", "Counter", Int64(assertion.signCounter))
        add("algorithm", "Algorithm", Int(assertion.algorithm))
        add("public_key", "Public key", newKey?.bytes.base64URL)
        let attestations = [UAFTraits.fullAttestation: "basic_full", UAFTraits.surrogateAttestation: "basic_surrogate"]
        add("attestation", "Attestation", newKey.flatMap { attestations[$0.attestationType] })
        add("metadata_checked", "Metadata checked", hasMetadata)
        add("transaction_hash", "Transaction's hash", assertion.transactionHash.unlessEmpty?.hex)
        add("app_id", "AppID", found.finalChallenge?.appID)
        add("facet_id", "Facet", found.finalChallenge?.facetID)
        add("challenge", "Challenge", found.finalChallenge?.challenge)
    }
}
