struct UAFChallengeMethod: Flow, ChallengeMethod {
    let services: Services

    func begin(for asked: AuthorizationRequest, caller: Caller, request: Request) async throws -> (
        members: JSON.Object, state: JSON.Object
    ) {
        throw Refusal.invalidRequest("method must be webauthn")
    }

    func finish(_ form: Form, session: Unsealed<ChallengeSession>, caller: Caller, request: Request) async throws
        -> VerifiedSignIn
    {
        throw ChallengeSession.invalid
    }
}
