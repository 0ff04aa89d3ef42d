/// Latchkey's server, as a function from request to response.
package final class Server: RequestHandler {
    package let metrics = Metrics()
    let services: Services
    let router: Router
    private let limits: RateLimits?
    private let certificates = Locked<[[UInt8]]>([])
    private let hasWarnedOfProxy = Locked(false)

    /// Migrates the database, and refuses settings that do not belong with it.
    package init(
        settings: Settings, secrets: ServerSecrets, database: any Database, transport: any HTTPTransport,
        clock: any WallClock = SystemClock(), log: Log
    ) async throws {
        services = try await Services(
            settings: settings, secrets: secrets, database: database, transport: transport, clock: clock, log: log)
        router = Router(Routes.all(services) + MetricsEndpoint(services: services, metrics: metrics).routes)
        limits = settings.limitsRates ? RateLimits(settings.operations.rateLimit) : nil
        for sender in webhookSenders { try await sender.subscribe() }
        for warning in settings.warnings { log.warning(warning) }
    }

    /// The background work. Each job has a task of its own, so a slow one holds up no other.
    var jobs: [Job] {
        [
            Job("signing keys", every: .seconds(60)) { [services] in try await services.signingKeys.reload() },
            Job("sealing epoch", every: .seconds(1), services.sealingEpoch.follow),
            Job("instances", every: .seconds(60)) { [services] in try await InstanceUpkeep(services).run() },
            Job("phones", every: .seconds(1)) { [services] in try await PhoneUpkeep(services).run() },
            Job("sweep", every: .seconds(60), Sweeper(services).run),
        ] + webhookSenders.flatMap(\.jobs)
    }

    private var webhookSenders: [WebhookSender] {
        services.settings.operations.webhooks.map { WebhookSender(webhook: $0, services: services, metrics: metrics) }
    }

    /// Keeps house until the task is cancelled.
    package func maintain() async {
        await withTaskGroup(of: Void.self) { group in
            for job in jobs {
                group.addTask { [self] in
                    await job.keepRunning(clock: services.clock, log: services.log, metrics: metrics)
                }
            }
        }
    }

    func maintainOnce() async throws {
        for job in jobs { try await job.run() }
    }

    /// Tells the server which DER certificate its engine shows from now on, for channel binding.
    package func present(certificate: [UInt8]) {
        certificates.withLock { $0 = [certificate] + $0.filter { $0 != certificate }.prefix(1) }
    }

    package func respond(to incoming: IncomingRequest) async -> HTTPResponse {
        let start = ContinuousClock.now
        var request = Request(
            incoming, trustedProxies: services.settings.trustedProxies, now: services.clock.now.unixSeconds)
        request.limits = limits
        request.serverCertificates = certificates.withLock { $0 }
        let id = Random.bytes(12).hex
        return await Log.$requestID.withValue(id) {
            var (route, response) = await answer(request, incoming)
            if request.headers["DPoP"] != nil {
                response.headers["DPoP-Nonce"] = DPoPNonces(services).current(at: request.now)
            }
            let site = services.settings.site
            response.addProtectiveHeaders(usesHTTPS: site.usesHTTPS && !site.isLoopback)
            response.headers.append("X-Request-Id", id)
            record(request, route: route, status: response.status, seconds: (.now - start) / .seconds(1))
            return response
        }
    }

    private func answer(_ request: Request, _ incoming: IncomingRequest) async -> (Route?, HTTPResponse) {
        var request = request
        let match = Result { try router.route(for: incoming) }
        let found = try? match.get().0
        let languages = services.settings.languages
        let choice = found?.audience == .person ? LanguageChoice(among: languages, for: request) : nil
        do {
            try admit(request)
            let route: Route
            (route, request.pathValues) = try match.get()
            guard let choice else { return (route, try await route.handle(request)) }
            return (route, try await LanguageChoice.$current.withValue(choice) { try await route.handle(request) })
        } catch {
            let refusal = refusal(for: error, route: found)
            let isShown =
                found?.audience == .person
                || (refusal.status == 404 && request.headers["Accept"]?.contains("text/html") == true)
            guard isShown else { return (found, refusal.response) }
            return (
                found,
                LanguageChoice.$current.withValue(choice ?? LanguageChoice(among: languages, for: request)) {
                    Pages(services).page(for: refusal)
                }
            )
        }
    }

    private func admit(_ request: Request) throws {
        guard let limits, !Health.paths.contains(request.path) else { return }
        do {
            try limits.countAddress(of: request)
        } catch {
            // The operator must be able to act during a flood from behind their own address.
            let token = try? PresentedToken(headers: request.headers)
            if token?.value.bytes.sha256.isSameSecret(as: services.adminTokenHash) == true { return }
            warnIfProxied(request)
            throw error
        }
    }

    private func warnIfProxied(_ request: Request) {
        guard services.settings.trustedProxies.isEmpty, request.headers["X-Forwarded-For"] != nil else { return }
        let isFirst = hasWarnedOfProxy.withLock { hasWarned in
            defer { hasWarned = true }
            return !hasWarned
        }
        guard isFirst else { return }
        services.log.warning(
            "an address that forwards requests is past its rate limit; if it is your proxy, add it to trusted_proxies",
            ["address": request.address])
    }

    /// The log names the route and not the path, which may hold a secret. A flood does not get a line for each request.
    private func record(_ request: Request, route: Route?, status: Int, seconds: Double) {
        metrics.record(route, status: status, seconds: seconds)
        guard services.settings.operations.logsRequests, status != 429, !Health.paths.contains(request.path) else {
            return
        }
        services.log.info(
            "request",
            [
                "method": request.method.printable(limit: 10), "route": route?.pattern, "status": status,
                "microseconds": Int64(seconds * 1e6), "address": request.address,
            ])
    }

    private func refusal(for error: any Error, route: Route?) -> Refusal {
        if let refusal = Refusal(describing: error) { return refusal }
        services.log.error("a request failed", ["route": route?.pattern, "cause": "\(error)"])
        return (error as? StoreError)?.code == .unavailable
            ? .unavailable("the database is not available; try again")
            : Refusal(500, "server_error", "the server could not finish the request; its log has the cause")
    }
}
