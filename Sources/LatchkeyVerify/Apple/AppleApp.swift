/// An app whose App Attest evidence is accepted, and what is asked of the devices that run it.
public struct AppleApp: Sendable {
    /// The value of the app's App Attest entitlement.
    public struct Environment: RawRepresentable, Sendable, Hashable, Codable {
        public let rawValue: String

        public init(rawValue: String) {
            self.rawValue = rawValue
        }

        public static let production = Self(rawValue: "production")
        public static let development = Self(rawValue: "development")
    }

    /// The App ID prefix, which is usually the team ID, then a dot and the bundle ID.
    public var appID: String
    public var environment: Environment
    public var policy: ApplePolicy
    /// The server's client that lists the app. It comes back in results, and is not checked.
    package var clientID: String?

    public init(appID: String, environment: Environment = .production, policy: ApplePolicy = .init()) {
        self.appID = appID
        self.environment = environment
        self.policy = policy
    }

    package init(appID: String, environment: Environment = .production, policy: ApplePolicy = .init(), clientID: String)
    {
        self.init(appID: appID, environment: environment, policy: policy)
        self.clientID = clientID
    }
}
