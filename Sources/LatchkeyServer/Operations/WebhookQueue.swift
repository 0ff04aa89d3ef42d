import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyStore
import LatchkeySupport

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The audit events that one receiver has yet to accept.
struct WebhookQueue: OutboxQueue {
    typealias Message = WebhookDelivery

    enum Outcome: Equatable {
        case delivered
        case failed(cause: String)
    }

    /// With the pauses below, the last attempt comes after about 31 hours.
    static let maximumAttempts: Int64 = 12
    /// A receiver that no running node names any more stops collecting events after this.
    private static let subscriptionSeconds: Int64 = 86400

    let webhook: Webhook
    let transport: any HTTPTransport
    let log: Log
    let metrics: Metrics

    func subscribe(at now: Int64, in transaction: Transaction) throws {
        try transaction.subscribe(webhookID: webhook.id, to: webhook.events, until: now + Self.subscriptionSeconds)
    }

    func hasDueMessages(at now: Int64, in transaction: Transaction) throws -> Bool {
        try !transaction.dueDeliveries(webhookID: webhook.id, at: now, limit: 1).isEmpty
    }

    func lease(upTo limit: Int64, at now: Int64, until end: Int64, in transaction: Transaction) throws -> [Message] {
        let due = try transaction.dueDeliveries(webhookID: webhook.id, at: now, limit: limit)
        for delivery in due { try transaction.postpone(delivery, until: end) }
        return due
    }

    func send(_ delivery: Message, at now: Int64) async -> Outcome {
        let record = delivery.record
        let time = Date(unixSeconds: record.time).formatted(.iso8601)
        let body = JSON.Object(["type": record.event, "timestamp": time, "data": record.summary]).json.serialized
        // Not the record's ID alone, which is given out again after a restore.
        let request = webhook.request(id: "evt_" + body.sha256.prefix(16).hex, body: body, at: now)
        do {
            let status = try await transport.send(request).status
            return (200..<300).contains(status) ? .delivered : .failed(cause: "status \(status)")
        } catch {
            return .failed(cause: (error as? TransportError)?.code.rawValue ?? "interrupted")
        }
    }

    func record(_ attempt: Attempt, at now: Int64, in transaction: Transaction) throws {
        let delivery = attempt.message
        guard attempt.outcome != .delivered, !Self.isLast(delivery) else { return try transaction.delete(delivery) }
        try transaction.postpone(delivery, until: now + min(5 << (2 * delivery.attempts), 6 * 3600))
    }

    func report(_ attempts: [Attempt]) {
        var causes: [String] = []
        for (delivery, outcome) in attempts {
            guard case .failed(let cause) = outcome else {
                metrics.count(.webhookDeliveries, label: "delivered")
                continue
            }
            causes.append(cause)
            metrics.count(.webhookDeliveries, label: Self.isLast(delivery) ? "abandoned" : "failed")
            guard Self.isLast(delivery) else { continue }
            log.error("gave up on a webhook event", ["receiver": webhook.origin, "audit_id": delivery.record.id])
        }
        guard let cause = causes.first else { return }
        log.warning(
            "a webhook receiver did not take events",
            ["receiver": webhook.origin, "count": causes.count, "cause": cause])
    }

    /// Not when the queue is empty, nor when the receiver took nothing.
    func shouldContinue(after attempts: [Attempt]) -> Bool {
        attempts.count == Outbox.batchSize && attempts.contains { $0.outcome == .delivered }
    }

    private static func isLast(_ delivery: WebhookDelivery) -> Bool { delivery.attempts + 1 >= maximumAttempts }
}
