/// The phone protocol, and the routes of those who ask a phone for something.
struct PhoneRoutes: Flow {
    let services: Services

    var routes: [Route] {
        let steps = PhoneRequest.Step.allCases.map { step in
            Route("POST", step.rawValue) { request in
                let call = try await PhoneCall(request, step: step, services: services)
                do {
                    return try await inOAuthTerms { .json(try await answer(step, call)) }
                } catch let refusal as Refusal where call.parameters["token"] != nil {
                    throw PhoneRefusal.rewording(refusal)
                }
            }
        }
        let others = [
            PhoneSignIn(services).routes, BackchannelEndpoint(services).routes, InvitationRoutes(services).routes,
        ]
        return [Route("GET", PhoneService.path, describe)] + steps + others.joined()
    }

    private func describe(_ request: Request) -> HTTPResponse {
        .json(
            PhoneService(
                name: settings.brand.name, linkOrigin: settings.site.linkOrigin,
                nonce: DPoPNonces(services).current(at: request.now)))
    }

    private func answer(_ step: PhoneRequest.Step, _ call: PhoneCall) async throws -> JSON {
        let (prompts, enrolment, upkeep) = (PromptAnswers(services), PhoneEnrolment(services), PhoneRecords(services))
        switch (step, try call.namesPrompt()) {
        case (.open, true): return try await prompts.open(call).json
        case (.begin, true): return try await JSON.Object(["uaf_request": prompts.begin(call)]).json
        case (.finish, true): return try await JSON.Object(["status": prompts.finish(call).rawValue]).json
        case (.deny, true): return try await JSON.Object(["status": prompts.deny(call).rawValue]).json
        case (.open, false): return try await enrolment.open(call).json
        case (.begin, false): return try await JSON.Object(["uaf_request": enrolment.begin(call)]).json
        case (.finish, false): return try await enrolment.finish(call).json
        case (.deny, false): throw MalformedInput("only a sign-in or an approval can be denied")
        case (.pending, _): return try await upkeep.pending(call).json
        case (.device, _): return try await upkeep.change(call).json
        case (.forget, _): return try await upkeep.forget(call).json
        }
    }
}
