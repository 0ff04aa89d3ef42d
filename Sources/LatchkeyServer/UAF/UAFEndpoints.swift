/// The HTTPS Transport Interoperability Profile (Application API, 8.3), and the AppID.
///
/// A verdict is a UAF status inside HTTP 200. Only a request that is not of the profile gets another HTTP status.
struct UAFEndpoints: Flow {
    let services: Services

    var routes: [Route] {
        [
            Route("GET", "/uaf/facets", facets),
            route("/uaf/request", UAFRequests(services).answer) {
                UAFReturnedRequest(status: $0.status, reason: $0.description).json
            },
            route("/uaf/response", UAFResponses(services).answer) { refusal in
                var verdict = UAFServerResponse(status: refusal.status, reason: refusal.description)
                verdict.newRequest = refusal.newRequest
                return verdict.json
            },
        ]
    }

    private func facets(_: Request) -> HTTPResponse {
        HTTPResponse.file(UAFParties(services).trustedFacetList.serialized, type: UAFMediaType.trustedFacets)
            .adding(["Cache-Control": "public, max-age=300"])
    }

    private func route(
        _ path: String, _ answer: @escaping @Sendable (JSON.Object, Request) async throws -> any JSONRepresentable,
        refusing word: @escaping @Sendable (UAFRefusal) -> JSON
    ) -> Route {
        Route("POST", path) { request in
            func reply(_ body: JSON) -> HTTPResponse { .file(body.serialized, type: UAFMediaType.messageContentType) }
            // 8.3.10: what another site's page can send unasked is not worked on.
            guard request.headers.mediaType == UAFMediaType.message,
                request.headers["Access-Control-Request-Method"] == nil
            else {
                var ignored = reply(
                    word(UAFRefusal(.badRequest, "send \(UAFMediaType.message), and no CORS preflight")))
                ignored.status = request.headers.mediaType == UAFMediaType.message ? 400 : 415
                return ignored
            }
            do {
                return try await reply(answer(JSON(parsingUAF: request.body).requireObject("the body"), request).json)
            } catch {
                let refusal = UAFRefusal(describing: error) ?? failure(error, at: path)
                return reply(word(refusal)).adding(refusal.headers)
            }
        }
    }

    private func failure(_ error: any Error, at path: String) -> UAFRefusal {
        services.log.error("a request failed", ["path": path, "cause": "\(error)"])
        return UAFRefusal(.internalServerError, "the server could not finish the request; its log has the cause")
    }
}

extension Flow {
    /// Who asks to change an account's UAF keys, and by what authority.
    func uafEnroller(_ request: Request, context: UAFContext, knownID: String?) async throws -> (
        Caller, EnrolmentAuthority
    ) {
        var caller = try await ClientAuthentication(services)
            .callerSeekingTokens(request, form: context.form, knownID: knownID, needsProofNow: false)
        let authority = try await EnrolmentAuthority.of(request, services: services)
        guard authority.client?.id ?? caller.client.id == caller.client.id else {
            throw UAFRefusal(.forbidden, "the access token is another client's")
        }
        guard
            UAFSignIn.Addressee(hint: context.username.map(UAFSignIn.Addressee.hint)).isMet(
                byUser: authority.user.id, usernameKey: authority.user.usernameKey)
        else {
            throw UAFRefusal(.unauthorized, "the authority is for another user than the one named")
        }
        try request.count(.accountChange, of: authority.user.id)
        // Reading a bound access token has spent the request's DPoP proof already.
        if try PresentedToken(headers: request.headers)?.usesDPoP == true,
            let proof = try DPoPNonces(services).proof(in: request)
        {
            let spent = Proof(proof, ifReplayed: UAFRefusal.staleChallenge).singleUse
            caller.proofs.removeAll { $0.singleUse == spent }
        }
        return (caller, authority)
    }
}
