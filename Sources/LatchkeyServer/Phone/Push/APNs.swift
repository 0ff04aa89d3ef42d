/// The Apple Push Notification service, with a provider token.
final class APNs: PushGateway {
    /// Apple refuses a token that is over an hour old, and one that is renewed more often than every 20 minutes.
    private static let tokenSeconds: Int64 = 40 * 60

    private let teamID: String
    private let keyID: String
    private let key: PrivateKey
    private let topic: String?
    private let alert: String
    private let production: String
    private let sandbox: String
    private let token = Locked<(text: String, issuedAt: Int64)?>(nil)

    init(reader: SettingsReader) throws {
        teamID = try reader.require("team_id", .identifier)
        keyID = try reader.require("key_id", .identifier)
        let key = try reader.file("key") {
            try PrivateKey(pkcs8: PEM.decode(TextFile.read($0), label: "PRIVATE KEY").first ?? [])
        }
        guard let key, JWSAlgorithm.es256.suits(key.publicKey) else {
            throw reader.error("key", "must be the path of the .p8 file from Apple")
        }
        self.key = key
        topic = try reader.optional("topic", .identifier)
        alert = try reader.parsed("alert") { try Label.checked($0, as: "the alert") } ?? "Open the app to continue."
        production = try reader.endpoint("endpoint", default: "https://api.push.apple.com")
        sandbox = try reader.endpoint("sandbox_endpoint", default: "https://api.sandbox.push.apple.com")
    }

    func send(_ push: OutgoingPush, by transport: any HTTPTransport, at now: Int64) async throws -> PushResult {
        let builds = push.client.iosBuilds
        let build = builds.first { $0.teamID + "." + $0.bundleID == push.appID } ?? builds.first
        guard let topic = topic ?? build?.bundleID else {
            return .refused("the client has no ios entry, and the setting phone.apns has no topic")
        }
        let aps = JSON.Object(["alert": JSON.Object(["body": alert]), "sound": "default", "mutable-content": 1])
        var request = HTTPRequest.post(
            (push.address.service == .apnsSandbox ? sandbox : production) + "/3/device/" + push.address.address,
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
                .es256, header: JSON.Object(["kid": keyID]), claims: JSON.Object(["iss": teamID, "iat": now])
            ).signed(by: key)
            kept = (text, now)
            return text
        }
    }
}
