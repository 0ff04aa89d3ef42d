/// Every route of the server. docs/openapi.json describes them, and a test holds the two together.
enum Routes {
    static func all(_ services: Services) -> [Route] {
        let groups: [[Route]] = [
            Discovery(services).routes,
            AssociationFiles(services).routes,
            Health(services).routes,
            Assets(services).routes,
            AuthorizationEndpoint(services).routes,
            PushedAuthorizationEndpoint(services).routes,
            ChallengeEndpoint(services).routes,
            DeviceAuthorizationEndpoint(services).routes,
            DeviceVerification(services).routes,
            TokenEndpoint(services).routes,
            RevocationEndpoint(services).routes,
            IntrospectionEndpoint(services).routes,
            UserInfoEndpoint(services).routes,
            LogoutEndpoint(services).routes,
            BrowserSignIn(services).routes,
            EnrolmentPage(services).routes,
            PasskeyRegistration(services).routes,
            Recovery(services).routes,
            SignUp(services).routes,
            AccountAPI(services).routes,
            AdminAPI(services).routes,
            UAFEndpoints(services).routes,
            InstanceRoutes(services).routes,
            PhoneRoutes(services).routes,
            ConsoleRoutes(services).routes,
        ]
        return groups.flatMap { $0 }
    }
}

/// A piece of the server's work. It has no state of its own, so making one costs nothing.
protocol Flow: Sendable {
    var services: Services { get }

    init(services: Services)
}

extension Flow {
    init(_ services: Services) {
        self.init(services: services)
    }

    var settings: Settings { services.settings }
    var database: any Database { services.database }
}
