/// A request is refused, with the protocol's error code and a description that a developer can act on.
struct Refusal: Error, Sendable {
    var status: Int
    let code: String
    let description: String
    var headers: HTTPHeaders
    /// Further members of the JSON reply.
    var members = JSON.Object()

    init(_ status: Int, _ code: String, _ description: String, headers: HTTPHeaders = [:]) {
        self.status = status
        self.code = code
        self.description = description
        self.headers = headers
    }

    /// Nil for an error that is the server's fault and not the caller's.
    init?(describing error: any Error) {
        switch error {
        case let refusal as Refusal: self = refusal
        case let error as MalformedInput: self = .invalidRequest(error.reason)
        case let error as AccessTokenError:
            let code = error.code == .missingToken ? .invalidToken : error.code
            self.init(error.status, code.rawValue, error.reason, headers: ["WWW-Authenticate": error.challenge])
        default: return nil
        }
    }

    static func invalidRequest(_ description: String) -> Refusal { Refusal(400, "invalid_request", description) }
    static func invalidGrant(_ description: String) -> Refusal { Refusal(400, "invalid_grant", description) }
    static func notFound(_ description: String) -> Refusal { Refusal(404, "not_found", description) }

    static func unavailable(_ description: String) -> Refusal {
        Refusal(503, "temporarily_unavailable", description, headers: ["Retry-After": "5"])
    }

    static func rateLimited(retryAfter seconds: Int64) -> Refusal {
        Refusal(
            429, "rate_limited", "there have been too many attempts; try again in \(seconds) seconds",
            headers: ["Retry-After": String(seconds)])
    }

    func adding(_ members: KeyValuePairs<String, (any JSONRepresentable)?>) -> Refusal {
        var copy = self
        copy.members = copy.members.merging(JSON.Object(members))
        return copy
    }

    var response: HTTPResponse {
        let body = JSON.Object(["error": code, "error_description": description.asOAuthText]).merging(members)
        return HTTPResponse.json(body, status: status).adding(headers)
    }
}
