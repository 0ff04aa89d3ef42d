import LatchkeyCoding
import LatchkeyCore

/// Where the answer to an authorization request goes. Only a registered URI becomes one of these.
struct Redirect: Sendable {
    static let maximumStateBytes = 2048

    let uri: String
    let state: String?

    func response(code: String, issuer: String) -> HTTPResponse {
        response(["code": code], issuer: issuer)
    }

    func response(_ refusal: Refusal, issuer: String) -> HTTPResponse {
        response(
            ["error": refusal.code.rawValue, "error_description": refusal.description.asOAuthText], issuer: issuer)
    }

    private func response(_ fields: Form, issuer: String) -> HTTPResponse {
        var fields = fields
        fields.append("state", state)
        fields.append("iss", issuer)
        return .redirect(to: fields.appended(to: uri))
    }
}
