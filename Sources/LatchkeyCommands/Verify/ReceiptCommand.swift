import LatchkeyCoding
import LatchkeyCore
import LatchkeyVerify

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension VerifyCommands {
    private static let receiptAdvice: [VerificationError.Code: String] = [
        .malformed: "Save the approval_receipt of an approved request in the file, and nothing else",
        .init(rawValue: "unreadable"): "Give the receipt's file, and as --jwks one saved from receipt_jwks_uri",
        .badSignature: "Save the keys again from the issuer's receipt_jwks_uri; if it still fails, do not trust it",
    ]

    static let receipt = Command(
        name: "receipt", summary: "Verify an approval receipt, down to the device's own signature.", operands: ["FILE"],
        options: [
            Option("jwks", "FILE", summary: "The issuer's keys, saved from its receipt_jwks_uri."),
            Option("at", "TIME", summary: "Refuse an approval from after this ISO 8601 time. Receipts do not expire."),
            .json,
        ]
    ) { invocation in
        let path = try invocation.require("jwks")
        let latest = try invocation.has("at") ? invocation.verificationTime() : .distantFuture
        var findings = Findings(members: ["sub", "text"])
        try findings.report(for: invocation, malformed: .malformed, advice: receiptAdvice) { findings, text in
            let keys = try VerificationError.catching(as: .init(rawValue: "unreadable")) {
                try JSON(parsing: TextFile.read(path).utf8)
            }
            let receipt = try ApprovalReceipt(verifying: text, keys: keys)
            try VerificationError.check(
                receipt.approvedAt <= latest, .init(rawValue: "not_yet_approved"), "the approval is from a later time")
            findings.add("text", "Confirmed text", receipt.text)
            findings.add(
                "fields", receipt.fields.unlessEmpty,
                rows: receipt.fields.map { ["Confirmed field", $0.label + ": " + $0.value] })
            findings.add("shown_by", "Shown by", receipt.shownBy.rawValue)
            findings.add("sub", "User", receipt.subject)
            findings.add(
                "auth_time", "Approved", receipt.approvedAt.unixSeconds, text: receipt.approvedAt.formatted(.iso8601))
            findings.add("iss", "Issuer", receipt.issuer)
            findings.add("aud", "Asked by", receipt.clientID)
            findings.add("auth_req_id", "Request", receipt.requestID)
            findings.add("authorization_details", "Details (not shown to the user)", receipt.authorizationDetails)
            findings.add("device_id", "Device", receipt.deviceID)
            findings.add("attestation", "Attestation", receipt.attestation)
            findings.add("public_key", "Device's key", receipt.publicKey.spki.base64URL)
        }
    }
}
