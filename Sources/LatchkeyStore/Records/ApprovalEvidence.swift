import LatchkeyCoding

/// What a user's key signed for an approval, by which anyone can check its receipt.
package enum ApprovalEvidence: Sendable {
    /// A UAF key, in the app that showed the approval.
    case app(AppEvidence)
    /// A passkey, on the page that showed it.
    case browser(BrowserEvidence)

    /// A receipt's `shown_by`.
    package var shownBy: String {
        switch self {
        case .app: "app"
        case .browser: "browser"
        }
    }
}

package struct AppEvidence: Sendable {
    /// UAF's `fcParams`, as they were signed.
    let finalChallenge: String
    let assertion: [UInt8]
    let publicKey: [UInt8]
    /// Nil when the key was enrolled without attestation.
    let attestation: Device.Attestation.Level?

    package init(
        finalChallenge: String, assertion: [UInt8], publicKey: [UInt8], attestation: Device.Attestation.Level?
    ) {
        self.finalChallenge = finalChallenge
        self.assertion = assertion
        self.publicKey = publicKey
        self.attestation = attestation
    }
}

package struct BrowserEvidence: Sendable {
    /// The page's origin. A receipt keeps it, even if it is signed afresh after the issuer has changed.
    let issuer: String
    let relyingPartyID: String
    let clientData: [UInt8]
    let authenticatorData: [UInt8]
    let signature: [UInt8]
    let publicKey: [UInt8]
    /// As COSE numbers it.
    let algorithm: Int64

    package init(
        issuer: String, relyingPartyID: String, clientData: [UInt8], authenticatorData: [UInt8], signature: [UInt8],
        publicKey: [UInt8], algorithm: Int64
    ) {
        self.issuer = issuer
        self.relyingPartyID = relyingPartyID
        self.clientData = clientData
        self.authenticatorData = authenticatorData
        self.signature = signature
        self.publicKey = publicKey
        self.algorithm = algorithm
    }
}

extension ApprovalEvidence: JSONColumn {
    init(json: JSON.Object) throws {
        let publicKey = try json.require("public_key", .bytes)
        if let finalChallenge = try json.optional("fc_params", .string) {
            self = try .app(
                AppEvidence(
                    finalChallenge: finalChallenge, assertion: json.require("assertion", .bytes), publicKey: publicKey,
                    attestation: Device.Attestation.Level(rawValue: json.require("attestation", .string))))
        } else {
            self = try .browser(
                BrowserEvidence(
                    issuer: json.require("iss", .string), relyingPartyID: json.require("rp_id", .string),
                    clientData: json.require("client_data", .bytes),
                    authenticatorData: json.require("authenticator_data", .bytes),
                    signature: json.require("signature", .bytes), publicKey: publicKey,
                    algorithm: json.require("public_key_alg", .integer)))
        }
    }

    /// As it is stored, and as a receipt has it.
    package var object: JSON.Object {
        switch self {
        case .app(let app):
            JSON.Object([
                "fc_params": app.finalChallenge, "assertion": app.assertion.base64URL,
                "public_key": app.publicKey.base64URL, "attestation": app.attestation?.rawValue ?? "none",
            ])
        case .browser(let browser):
            JSON.Object([
                "iss": browser.issuer, "rp_id": browser.relyingPartyID, "client_data": browser.clientData.base64URL,
                "authenticator_data": browser.authenticatorData.base64URL, "signature": browser.signature.base64URL,
                "public_key": browser.publicKey.base64URL, "public_key_alg": browser.algorithm, "attestation": "none",
            ])
        }
    }
}
