import LatchkeyCore

/// The gateway for each push service and app.
struct PushGateways: Sendable {
    private typealias Entry = PushSettings.Entry<any PushGateway>

    private let apple: [Entry]
    private let firebase: [Entry]
    private let webhooks: [Entry]

    init(settings: PushSettings) {
        apple = settings.apns.map { ($0.clientID, APNs(settings: $0.service)) }
        firebase = settings.fcm.map { ($0.clientID, FCM(settings: $0.service)) }
        webhooks = settings.webhooks.map { ($0.clientID, PushWebhook(webhook: $0.service)) }
    }

    func gateway(for service: PushAddress.Service, clientID: String) -> (any PushGateway)? {
        let entries =
            switch service {
            case .apns, .apnsSandbox: apple
            case .fcm: firebase
            case .webhook: webhooks
            }
        return (entries.first { $0.clientID == clientID } ?? entries.first { $0.clientID == nil })?.service
    }
}
