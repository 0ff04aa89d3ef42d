/// UAF at the challenge endpoint. The challenge is sealed in the `auth_session`, so the request has no `serverData`.
struct UAFChallengeMethod: Flow, ChallengeMethod {
    let services: Services

    func begin(for asked: AuthorizationRequest, caller: Caller, request: Request) async throws -> (
        members: JSON.Object, state: JSON.Object
    ) {
        let challenge = UAFChallenge.authentication()
        let addressee = UAFSignIn.Addressee(
            userID: asked.hintedUserID, hint: asked.loginHint.map(UAFSignIn.Addressee.hint))
        let message = try await inOAuthTerms {
            try await UAFSignIn(services).request(challenge, for: addressee, caller: caller, serverData: nil)
        }
        return (
            JSON.Object(["uaf_request": message]),
            addressee.json.merging(JSON.Object(["challenge": challenge.serialized.base64URL]))
        )
    }

    func finish(_ form: Form, session: Unsealed<ChallengeSession>, caller: Caller, request: Request) async throws
        -> VerifiedSignIn
    {
        let state = session.value.state
        return try await inOAuthTerms {
            try await UAFSignIn(services).verify(
                UAFResponse(parsing: form.require("uaf_response")),
                for: UAFChallenge(serialized: state.require("challenge", .bytes)), addressee: .init(json: state),
                unspent: Proof(singleUse: session.singleUse, ifReplayed: ChallengeSession.invalid), caller: caller,
                request: request
            ).signIn
        }
    }
}

/// Runs a UAF ceremony for a route whose errors are OAuth's.
func inOAuthTerms<Value>(_ body: () async throws -> Value) async throws -> Value {
    do {
        return try await body()
    } catch  where error is UAFRefusal || error is VerificationError {
        throw UAFRefusal(describing: error)?.asOAuthRefusal ?? error
    }
}
