import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// The Apple Push Notification service, with a provider token.
final class APNs: PushGateway {
    /// Apple refuses a token that is over an hour old, and one that is renewed more often than every 20 minutes.
    private static let tokenSeconds: Int64 = 40 * 60

    private let settings: APNsSettings
    private let token = Locked<(text: String, issuedAt: Int64)?>(nil)

    init(settings: APNsSettings) {
        self.settings = settings
    }

    func send(_ push: OutgoingPush, by transport: any HTTPTransport, at now: Int64) async throws -> PushResult {
        let builds = push.client.iosBuilds
        let build = builds.first { $0.appID == push.appID } ?? builds.first
        guard let topic = settings.topic ?? build?.bundleID else {
            return .refused("the client has no ios entry, and the setting phone.apns has no topic")
        }
        let aps = JSON.Object([
            "alert": JSON.Object(["body": settings.alert]), "sound": "default", "mutable-content": 1,
        ])
        var request = HTTPRequest.post(
            (push.address.service == .apnsSandbox ? settings.sandboxURL : settings.productionURL) + "/3/device/"
                + push.address.address,
            json: JSON.Object(["aps": aps, PushMessage.member: push.payload]))
        let providerToken = try providerToken(at: now)
        let fields: KeyValuePairs = [
            "authorization": "bearer " + providerToken, "apns-topic": topic, "apns-push-type": "alert",
            "apns-priority": "10", "apns-expiration": String(push.expiresAt), "apns-collapse-id": push.id,
        ]
        for (name, value) in fields { request.headers[name] = value }
        let response = try await transport.send(request)
        let reason = (try? JSON(parsing: response.body))?["reason"]?.string
        switch (response.status, reason) {
        case (400, "BadDeviceToken"): return .deadAddress("BadDeviceToken")
        case (403, "ExpiredProviderToken"):
            token.withLock { if $0?.text == providerToken { $0 = nil } }
            return .busy("ExpiredProviderToken", retryAfter: 0)
        default: return PushResult(response, reason: reason)
        }
    }

    private func providerToken(at now: Int64) throws -> String {
        try token.withLock { kept in
            if let kept, abs(now - kept.issuedAt) < Self.tokenSeconds { return kept.text }
            let text = try UnsignedJWT(
                .es256, header: JSON.Object(["kid": settings.keyID]),
                claims: JSON.Object(["iss": settings.teamID, "iat": now])
            ).signed(by: settings.key)
            kept = (text, now)
            return text
        }
    }
}
