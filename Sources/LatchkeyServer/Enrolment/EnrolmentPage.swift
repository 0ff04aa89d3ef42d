/// What a browser shows for an invitation link. The token is in the fragment, so only the page's script sees it.
struct EnrolmentPage: Flow {
    static let linkPath = PhoneLink.path

    private static let path = "/enrol"

    let services: Services

    var routes: [Route] {
        [
            Route("GET", Self.linkPath, for: .person, follow),
            Route("GET", Self.linkPath + "/{client_id}", for: .person, follow),
            Route("GET", Self.path, for: .person, page),
        ]
    }

    /// Passkeys are made on the issuer's origin. The browser carries the fragment across the redirect.
    private func follow(_ request: Request) -> HTTPResponse {
        settings.site.linkOrigin == services.issuer ? page(request) : .redirect(to: services.issuer + Self.path)
    }

    private func page(_: Request) -> HTTPResponse {
        Pages(services).page("Set up your sign-in", Templates.enrol, [:], script: "enrol.js")
    }
}
