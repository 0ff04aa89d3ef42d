import LatchkeyCore

/// Why a request may not go on, and how to tell its sender.
///
///     Response(status: error.status, headers: error.headers)
public struct AccessTokenError: Error, Sendable, CustomStringConvertible {
    /// What to match on. More codes will be added.
    public struct Code: RawRepresentable, Sendable, Hashable {
        public let rawValue: String

        public init(rawValue: String) {
            self.rawValue = rawValue
        }

        /// The request has no access token.
        public static let missingToken = Code(rawValue: "missing_token")
        public static let invalidRequest = Code(rawValue: "invalid_request")
        public static let invalidToken = Code(rawValue: "invalid_token")
        /// The DPoP proof is missing, wrong or replayed.
        public static let invalidProof = Code(rawValue: "invalid_dpop_proof")
        /// The proof lacks a fresh nonce. The client sends the request again, with the one in `headers`.
        public static let nonceRequired = Code(rawValue: "use_dpop_nonce")
        public static let insufficientScope = Code(rawValue: "insufficient_scope")
        /// The sign-in is too old or too weak (RFC 9470).
        public static let insufficientAuthentication = Code(rawValue: "insufficient_user_authentication")
        /// The token could not be judged, as when the issuer's keys are out of reach.
        public static let unavailable = Code(rawValue: "temporarily_unavailable")
    }

    public let code: Code
    /// For a developer or a log. It holds no token.
    public let reason: String
    private let usesDPoP: Bool
    private let needs: [(name: String, value: String)]
    var nonce: String?

    package init(_ code: Code, _ reason: String, usesDPoP: Bool = false, needs: [(String, String)] = []) {
        self.code = code
        self.reason = reason
        self.usesDPoP = usesDPoP
        self.needs = needs
    }

    public var description: String { reason }

    /// The HTTP status to answer with.
    public var status: Int { [.invalidRequest: 400, .insufficientScope: 403, .unavailable: 503][code] ?? 401 }

    /// The headers to answer with: `WWW-Authenticate`, and `DPoP-Nonce` when one is asked for.
    public var headers: HTTPHeaders {
        var headers: HTTPHeaders = ["WWW-Authenticate": challenge]
        headers["DPoP-Nonce"] = nonce
        return headers
    }

    /// The value of the reply's `WWW-Authenticate` header.
    public var challenge: String {
        // RFC 6750 section 3.1: a request without a token is told of no error.
        guard code != .missingToken else { return "Bearer, DPoP algs=\"ES256\"" }
        let parameters = [("error", code.rawValue), ("error_description", reason)] + needs
        return (usesDPoP ? "DPoP " : "Bearer ")
            + parameters.map { "\($0)=\"\($1.asOAuthText)\"" }.joined(separator: ", ")
    }
}

extension String {
    /// The text in the characters that RFC 6749 allows in `error_description`, which are also safe in a header.
    package var asOAuthText: String {
        let bytes = unicodeScalars.map { scalar in
            switch scalar {
            case "\"": UInt8(ascii: "'")
            case " "..."~" where scalar != "\\": UInt8(ascii: scalar)
            default: UInt8(ascii: "?")
            }
        }
        return String(decoding: bytes, as: UTF8.self)
    }
}
