/// Delivers one receiver's queue, at least once. Nodes take turns through leases in the database.
struct WebhookSender: Sendable {
    /// With the pauses below, the last attempt comes after about 31 hours.
    static let maximumAttempts: Int64 = 12
    /// Longer than an attempt can take. If its node dies, another takes over after this.
    static let leaseSeconds: Int64 = 60
    /// A receiver that no running node names any more stops collecting events after this.
    private static let subscriptionSeconds: Int64 = 86400
    private static let batchSize: Int64 = 32

    let webhook: Webhook
    let services: Services
    let metrics: Metrics

    var jobs: [Job] {
        [
            Job("webhook \(webhook.id)", every: .seconds(1)) { while try await sendBatch(), !Task.isCancelled {} },
            Job("webhook \(webhook.id) subscription", every: .seconds(3600), subscribe),
        ]
    }

    func subscribe() async throws {
        let end = services.clock.now.unixSeconds + Self.subscriptionSeconds
        try await services.database.write { try $0.subscribe(webhookID: webhook.id, to: webhook.events, until: end) }
    }

    /// Returns whether to go on at once: not when the queue is empty, nor when the receiver took nothing.
    private func sendBatch() async throws -> Bool {
        let now = services.clock.now.unixSeconds
        let isIdle = try await services.database.read {
            try $0.dueDeliveries(webhookID: webhook.id, at: now, limit: 1).isEmpty
        }
        guard !isIdle else { return false }
        let batch = try await services.database.write { transaction in
            let due = try transaction.dueDeliveries(webhookID: webhook.id, at: now, limit: Self.batchSize)
            for delivery in due { try transaction.postpone(delivery, until: now + Self.leaseSeconds) }
            return due
        }
        let results = await withTaskGroup(of: (delivery: WebhookDelivery, failure: String?).self) { group in
            for delivery in batch { group.addTask { (delivery, await send(delivery.record)) } }
            return await group.reduce(into: []) { $0.append($1) }
        }
        let end = services.clock.now.unixSeconds
        try await services.database.write { transaction in
            for (delivery, failure) in results {
                if failure == nil || Self.isLast(delivery) {
                    try transaction.delete(delivery)
                } else {
                    try transaction.postpone(delivery, until: end + min(5 << (2 * delivery.attempts), 6 * 3600))
                }
            }
        }
        report(results)
        return batch.count == Self.batchSize && results.contains { $0.failure == nil }
    }

    /// Returns why the receiver did not take it, or nil if it did.
    private func send(_ record: AuditRecord) async -> String? {
        let time = Date(unixSeconds: record.time).formatted(.iso8601)
        let body = JSON.Object(["type": record.event, "timestamp": time, "data": record.summary]).json.serialized
        // Not the record's ID alone, which is given out again after a restore.
        let request = webhook.request(
            id: "evt_" + body.sha256.prefix(16).hex, body: body, at: services.clock.now.unixSeconds)
        do {
            let status = try await services.transport.send(request).status
            return (200..<300).contains(status) ? nil : "status \(status)"
        } catch {
            return (error as? TransportError)?.code.rawValue ?? "interrupted"
        }
    }

    private func report(_ results: [(delivery: WebhookDelivery, failure: String?)]) {
        for (delivery, failure) in results {
            let isLost = failure != nil && Self.isLast(delivery)
            metrics.count(.webhookDeliveries, label: failure == nil ? "delivered" : isLost ? "abandoned" : "failed")
            guard isLost else { continue }
            services.log.error(
                "gave up on a webhook event", ["receiver": webhook.origin, "audit_id": delivery.record.id])
        }
        let failures = results.compactMap(\.failure)
        guard let cause = failures.first else { return }
        services.log.warning(
            "a webhook receiver did not take events",
            ["receiver": webhook.origin, "count": failures.count, "cause": cause])
    }

    private static func isLast(_ delivery: WebhookDelivery) -> Bool { delivery.attempts + 1 >= maximumAttempts }
}
