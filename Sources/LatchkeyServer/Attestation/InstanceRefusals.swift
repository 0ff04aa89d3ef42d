import LatchkeyIdentity

/// Words the failures of a route by the specification's tables, and records them.
struct InstanceRefusals: Sendable {
    let failures: FailureLog

    func wording(_ handle: @escaping Route.Handler) -> Route.Handler {
        { request in
            do {
                return try await handle(request)
            } catch {
                guard let failure = InstanceFailure(error) else { throw error }
                await failure.record(as: .instanceRefused, of: request, in: failures)
                throw failure.refusal(at: request.now)
            }
        }
    }
}
