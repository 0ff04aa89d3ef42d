struct MetricsEndpoint: Sendable {
    let services: Services
    let metrics: Metrics

    var routes: [Route] { [Route("GET", "/metrics", scrape)] }

    /// It answers while the database is away, which is when it is needed most.
    private func scrape(_ request: Request) async throws -> HTTPResponse {
        try await AdminAPI(services).requireAdmin(request)
        let backlog = try? await services.database.read { transaction in
            _ = try transaction.property(.schemaVersion)
            return try services.settings.operations.webhooks.map { try transaction.webhookBacklog(webhookID: $0.id) }
                .reduce(0, +)
        }
        let up = Metrics.Reading("latchkey_database_up", "Whether the database answered.", backlog == nil ? 0 : 1)
        let queue = backlog.map { Metrics.Reading("latchkey_webhook_backlog", "Events to deliver.", Double($0)) }
        let text = metrics.text(adding: [up, queue].compactMap { $0 })
        return .file(text.bytes, type: "text/plain; version=0.0.4; charset=utf-8")
    }
}
