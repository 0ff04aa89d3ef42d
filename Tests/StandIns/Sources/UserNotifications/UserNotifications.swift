@_exported import StandInSupport

public class UNNotificationContent {
    public let userInfo: [AnyHashable: Any]
    public var body: String { text }
    fileprivate var text: String

    package init(body: String, userInfo: [AnyHashable: Any]) { (text, self.userInfo) = (body, userInfo) }

    public func mutableCopy() -> Any { UNMutableNotificationContent(body: body, userInfo: userInfo) }
}

public final class UNMutableNotificationContent: UNNotificationContent {
    public override var body: String {
        get { text }
        set { text = newValue }
    }
}

public final class UNNotificationRequest {
    public let content: UNNotificationContent

    package init(_ content: UNNotificationContent) { self.content = content }
}

open class UNNotificationServiceExtension {
    public init() {}

    open func didReceive(
        _ request: UNNotificationRequest, withContentHandler contentHandler: @escaping (UNNotificationContent) -> Void
    ) {}
    open func serviceExtensionTimeWillExpire() {}
}
