/// A UAF operation is refused, with its status code (Application API, 3.1).
struct UAFRefusal: Error, Sendable {
    static let staleChallenge = UAFRefusal(.requestInvalid, "the request is unknown, expired or used; ask for another")

    let status: UAFStatus
    let description: String
    /// A request to try again with, or a deregistration.
    var newRequest: String?
    var headers: HTTPHeaders = [:]

    init(_ status: UAFStatus, _ description: String) {
        self.status = status
        self.description = description
    }

    /// Nil for an error that is the server's fault and not the caller's.
    init?(describing error: any Error) {
        if let refusal = error as? UAFRefusal {
            self = refusal
        } else if let error = error as? VerificationError {
            self.init(error.uafStatus, error.reason)
        } else if let refusal = Refusal(describing: error) {
            self.init(Self.status(for: refusal), refusal.description)
            // The profile's bodies have no place for OAuth's codes, which tell a client what to do next.
            headers = refusal.headers
            headers["Latchkey-Error"] = refusal.code
            headers["Latchkey-Reason"] = refusal.members["reason"]?.string
        } else {
            return nil
        }
    }

    private static func status(for refusal: Refusal) -> UAFStatus {
        switch (refusal.status, refusal.code) {
        case (401, _), (_, "invalid_dpop_proof"), (_, DPoPNonces.demand.code), (_, "use_attestation_challenge"),
            (_, "use_fresh_attestation"), (_, "invalid_client_attestation"), (_, "invalid_grant"):
            .unauthorized
        case (_, "credential_exists"): .unacceptableKey
        case (403, _), (409, _), (429, _), (_, "unauthorized_client"), (_, "invalid_scope"): .forbidden
        case (404, _): .notFound
        case (500..., _): .internalServerError
        default: .badRequest
        }
    }

    /// For a route that speaks OAuth. The app still needs the status, for its housekeeping.
    var asOAuthRefusal: Refusal {
        Refusal(400, status == .badRequest ? "invalid_request" : "access_denied", description)
            .adding(["uaf_status": status.rawValue, "uaf_request": newRequest])
    }
}
