import LatchkeyCore

/// What a browser shows for an invitation link. The token is in the fragment, so only the page's script sees it.
struct EnrolmentPage: Sendable {
    let site: Site
    let pages: Pages

    /// Passkeys are made on the issuer's origin. The browser carries the fragment across the redirect.
    func followLink(_ request: Request) -> HTTPResponse {
        site.linkOrigin == site.issuer ? show(request) : .redirect(to: site.issuer + Endpoint.enrol)
    }

    func show(_: Request) -> HTTPResponse {
        pages.page("Set up your sign-in", Templates.enrol, [:], script: "enrol.js")
    }
}
