/// The routes of app instances and their devices.
struct InstanceRoutes: Flow {
    let services: Services

    var routes: [Route] {
        let own = [
            Route("GET", Endpoint.nonce, nonce),
            post(Endpoint.instanceInitialization, InstanceInitialization(services).handle),
            post(Endpoint.keyBinding, KeyBinding(services).handle),
        ]
        return own + WalletRoutes(services).routes + EntityConfiguration(services).routes + DeviceAPI(services).routes
    }

    /// A route whose failures are worded by the specification's tables, and recorded.
    func post(_ path: String, _ handle: @escaping @Sendable (Request) async throws -> HTTPResponse) -> Route {
        Route("POST", path) { request in
            do {
                return try await handle(request)
            } catch {
                guard let failure = InstanceFailure(error) else { throw error }
                await services.recordFailure(failure.record(.instanceRefused, of: request))
                throw failure.refusal(at: request.now)
            }
        }
    }

    /// Fails while the nonce could not be spent, since an app would waste an attestation on it, and those are rationed.
    private func nonce(_ request: Request) async throws -> HTTPResponse {
        _ = try await database.peek { try $0.isSpent(SingleUse(InstanceNonce.purpose, expiresAt: 0)) }
        return .json(JSON.Object(["nonce": try services.sealer.seal(InstanceNonce(), at: request.now)]))
    }
}

extension AuditEvent {
    static let keyBound = Self("instance.key_bound")
    static let instanceRefused = Self("instance.refused")
    /// A rule of a report-only policy is broken. Its ending gives it the short retention of strangers' failures.
    static let instanceWouldBeRefused = Self("instance.would_be_refused")
}
