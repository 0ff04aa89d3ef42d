/// The console's page and files. Its script does everything else through the admin API.
struct ConsoleRoutes: Flow {
    private static let path = "/admin"
    private static let template = Template(PackageResources.console_html)
    private static let forAdmins = Message(
        .notice, "This page is for administrators",
        "Your account does not have the admin role. Ask the people who run this service, or sign in as someone else.",
        link: ("Sign in as someone else", BrowserSignIn.path + "?next=" + path))
    private static let needsUnlocking = Message(
        .notice, "The console needs a stronger sign-in",
        "Use a passkey, or a security key with a PIN, in this browser. An approval from another device is not enough.",
        link: ("Sign in with a passkey", BrowserSignIn.path + "?next=" + path))

    let services: Services

    var routes: [Route] {
        let script = "text/javascript; charset=utf-8"
        let files = [
            ("console.js", PackageResources.console_js, script),
            ("console-users.js", PackageResources.console_users_js, script),
            ("console-charts.js", PackageResources.console_charts_js, script),
            ("console.css", PackageResources.console_css, "text/css; charset=utf-8"),
        ]
        return [Route("GET", Self.path, for: .person, page)]
            + files.map { name, bytes, type in Route("GET", "/assets/" + name) { _ in .file(bytes, type: type) } }
    }

    private func page(_ request: Request) async throws -> HTTPResponse {
        do {
            let admin = try await database.read { try ConsoleAccess(services).check(request, in: $0) }.user
            return Pages(services).page(
                "Console", Self.template, ["admin_id": "\(admin.id)", "username": "\(admin.username)"],
                script: "console.js", isWide: true)
        } catch let error as AccessTokenError {
            return error.code == .insufficientAuthentication
                ? Pages(services).message(Self.needsUnlocking, status: 403)
                : BrowserSignIn(services).page(next: Self.path)
        } catch let refusal as Refusal where refusal.code == ConsoleAccess.notAdmin.code {
            return Pages(services).message(Self.forAdmins, status: 403)
        }
    }
}
