import LatchkeyApple
import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import Testing
import UserNotifications

@testable import LatchkeyKit

struct NotificationAdapterTests {
    final class Service: PushNotificationService {
        let issuer = "https://\(Random.bytes(8).hex).example"

        override func makeClient() throws -> LatchkeyClient? {
            try LatchkeyClient(issuer: url(issuer), clientID: "app")
        }
        override var translations: [String: [UserMessage: String]] { ["en": [.approvalWaiting: "Approve?"]] }
    }

    @Test(arguments: [(true, false, "Approve?"), (false, false, "General"), (false, true, "General")])
    func aPushIsDeliveredOnce(isOurs: Bool, runsOutOfTime: Bool, expected: String) async throws {
        let (service, key) = (Service(), Random.bytes(32))
        let address = try PushAddress(service: .webhook, address: "a", key: key)
        _ = try await PhoneState(#require(try service.makeClient()).oauth.storage).update { $0.push = address }
        let sealed = try PushMessage(type: "approval", id: "1").sealed(with: isOurs ? key : Random.bytes(32))
        let request = UNNotificationRequest(
            UNNotificationContent(body: "General", userInfo: [PhonePush.member: sealed]))
        let (bodies, delivered) = AsyncStream.makeStream(of: String.self)
        do {
            // The stream ends when the last holder of the handler lets go, so a second delivery would show.
            let ending = Ending { delivered.finish() }
            service.didReceive(request) { content in withExtendedLifetime(ending) { _ = delivered.yield(content.body) }
            }
        }
        if runsOutOfTime { service.serviceExtensionTimeWillExpire() }
        #expect(await bodies.reduce([]) { $0 + [$1] } == [expected])
    }

    private final class Ending {
        let end: () -> Void

        init(_ end: @escaping () -> Void) { self.end = end }
        deinit { end() }
    }
}
