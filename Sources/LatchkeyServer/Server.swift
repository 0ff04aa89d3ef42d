/// Latchkey's server, as a function from request to response.
package final class Server: RequestHandler {
    let services: Services
    let router: Router

    /// Migrates the database, and refuses settings that do not belong with it.
    package init(
        settings: Settings, secrets: ServerSecrets, database: any Database, transport: any HTTPTransport,
        clock: any WallClock = SystemClock(), log: Log
    ) async throws {
        services = try await Services(
            settings: settings, secrets: secrets, database: database, transport: transport, clock: clock, log: log)
        router = Router(Routes.all(services))
        for warning in settings.warnings { log.warning(warning) }
    }

    package func respond(to incoming: IncomingRequest) async -> HTTPResponse {
        var request = Request(
            incoming, trustedProxies: services.settings.trustedProxies, now: services.clock.now.unixSeconds)
        var audience = Route.Audience.program
        var response: HTTPResponse
        do {
            let route: Route
            (route, request.pathValues) = try router.route(for: incoming)
            audience = route.audience
            response = try await route.handle(request)
        } catch {
            let refusal = refusal(for: error, in: request)
            let isShown =
                audience == .person
                || (refusal.status == 404 && request.headers["Accept"]?.contains("text/html") == true)
            response = isShown ? Pages(services).page(for: refusal) : refusal.response
        }
        if request.headers["DPoP"] != nil {
            response.headers["DPoP-Nonce"] = DPoPNonces(services).current(at: request.now)
        }
        response.addProtectiveHeaders(usesHTTPS: services.settings.site.usesHTTPS && !services.settings.site.isLoopback)
        return response
    }

    /// Keeps house until the task is cancelled.
    package func maintain() async {
        while (try? await services.clock.sleep(for: .seconds(60))) != nil {
            do {
                try await maintainOnce()
            } catch {
                services.log.error("maintenance failed", ["cause": "\(error)"])
            }
        }
    }

    func maintainOnce() async throws {
        try await services.signingKeys.reload()
        try await InstanceUpkeep(services).run()
        let now = services.clock.now.unixSeconds
        // Small batches, so that requests' writes get their turns in between.
        while try await services.database.write({ try $0.sweep(at: now, batch: 500) }), !Task.isCancelled {}
    }

    private func refusal(for error: any Error, in request: Request) -> Refusal {
        if let refusal = Refusal(describing: error) { return refusal }
        services.log.error("a request failed", ["path": request.path.printable(limit: 100), "cause": "\(error)"])
        return (error as? StoreError)?.code == .unavailable
            ? .unavailable("the database is not available; try again")
            : Refusal(500, "server_error", "the server could not finish the request; its log has the cause")
    }
}
