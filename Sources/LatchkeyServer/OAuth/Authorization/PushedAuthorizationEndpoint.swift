import LatchkeyCoding
import LatchkeyCore
import LatchkeySupport

/// RFC 9126.
struct PushedAuthorizationEndpoint: Sendable {
    let clientAuthentication: ClientAuthentication
    let reader: AuthorizationReader
    let sealer: Sealer

    func push(_ request: Request) async throws -> HTTPResponse {
        let form = try request.form()
        // RFC 9449 section 10.1 lets a client name its key here instead of proving it.
        let caller = try await clientAuthentication.callerSeekingTokens(
            request, form: form, needsProofNow: form["dpop_jkt"] == nil)
        guard form["request_uri"] == nil else {
            throw Refusal.invalidRequest("a pushed request cannot have a request_uri")
        }
        let redirect = try await reader.redirect(in: form, for: caller.client, context: caller.context)
        let asked = try reader.request(in: form, from: caller.client, redirect: redirect, caller: caller)
        try await clientAuthentication.spendProofsAlone(of: caller)
        return .json(try PushedRequest(request: asked).reference(sealer: sealer, at: request.now), status: 201)
    }
}
