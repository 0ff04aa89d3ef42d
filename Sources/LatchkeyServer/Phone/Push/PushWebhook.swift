import LatchkeyCoding
import LatchkeyCore

/// The operator's own push relay. Requests are signed as the audit webhooks are.
struct PushWebhook: PushGateway {
    let webhook: Webhook

    func send(_ push: OutgoingPush, by transport: any HTTPTransport, at now: Int64) async throws -> PushResult {
        let data = JSON.Object([
            "address": push.address.address, "device_id": push.deviceID, "client_id": push.client.id,
            "payload": push.payload, "expires_at": push.expiresAt,
        ])
        let body = JSON.Object(["type": "push", "data": data]).json.serialized
        return try await PushResult(transport.send(webhook.request(id: "push_" + push.id, body: body, at: now)))
    }
}
