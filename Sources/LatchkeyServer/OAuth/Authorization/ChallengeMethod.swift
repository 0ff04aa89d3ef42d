import LatchkeyCoding
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport

/// A way to prove who you are at the challenge endpoint. `Assembly` gives the endpoint one for each kind of credential.
protocol ChallengeMethod: Sendable {
    /// Returns what the app needs, as members of the reply, and what to remember until it answers.
    func begin(for asked: AuthorizationRequest, caller: Caller) async throws -> (
        members: JSON.Object, state: JSON.Object
    )

    /// Checks the app's answer in `form`. It refuses a spent `session` before it blames the credential for a replay.
    func finish(_ form: Form, state: JSON.Object, session: Proof, caller: Caller, request: Request) async throws
        -> VerifiedSignIn
}

/// What an `auth_session` stands for.
struct ChallengeSession: Sealable {
    static let purpose = "auth session"
    static let lifetime: Int64 = 300
    static let invalid = Refusal(400, .invalidSession, "the auth_session is unknown, expired or used; start again")

    let request: AuthorizationRequest
    let method: Credential.Kind
    /// Only the method reads it.
    let state: JSON.Object

    var json: JSON { JSON.Object(["request": request, "method": method.rawValue, "state": state]).json }
}

extension ChallengeSession {
    init(json: JSON.Object) throws {
        try self.init(
            request: AuthorizationRequest(json: json.require("request", .object)),
            method: Self.method(named: json.require("method", .string)), state: json.require("state", .object))
    }

    static func method(named name: String) throws -> Credential.Kind {
        guard let kind = Credential.Kind(rawValue: name) else {
            throw MalformedInput("method must be " + Credential.Kind.allCases.map(\.rawValue).joined(separator: " or "))
        }
        return kind
    }
}
