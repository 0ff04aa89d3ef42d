import LatchkeyCoding
import LatchkeyCore

/// Firebase Cloud Messaging, by its HTTP v1 API.
struct FCM: PushGateway {
    let settings: FCMSettings

    private var url: String { "\(settings.baseURL)/v1/projects/\(Form.escape(settings.projectID))/messages:send" }

    func send(_ push: OutgoingPush, by transport: any HTTPTransport, at now: Int64) async throws -> PushResult {
        let message = JSON.Object([
            "token": push.address.address, "data": JSON.Object([PushMessage.member: push.payload]),
            "android": JSON.Object(["priority": "HIGH", "ttl": "\(max(0, push.expiresAt - now))s"]),
        ])
        let response = try await settings.account.send(
            .post(url, json: JSON.Object(["message": message])), by: transport, at: now)
        let details = (try? JSON(parsing: response.body))?["error"]?["details"]?.array ?? []
        let code = details.firstResult { $0["errorCode"]?.string }
        let faultyFields = details.flatMap { $0["fieldViolations"]?.array ?? [] }.map { $0["field"]?.string }
        switch (response.status, code) {
        case (404, "UNREGISTERED"): return .deadAddress("UNREGISTERED")
        // The code alone means the token. A fault in the rest of the message names its field.
        case (400, "INVALID_ARGUMENT") where faultyFields.allSatisfy { $0 == "message.token" }:
            return .deadAddress("INVALID_ARGUMENT")
        case (401, nil): return .busy("the access token was refused", retryAfter: 0)
        default: return PushResult(response, reason: code)
        }
    }
}
