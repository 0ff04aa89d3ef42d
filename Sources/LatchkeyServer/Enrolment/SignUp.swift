import LatchkeyCoding
import LatchkeyCore

/// Where a person begins an open sign-up.
struct SignUp: Sendable {
    let tickets: SignUpTickets
    let pages: Pages

    func show(_: Request) throws -> HTTPResponse {
        try tickets.requireOpen()
        return pages.page("Create an account", Templates.signUp, [:], script: "enrol.js")
    }

    func begin(_ request: Request) throws -> HTTPResponse {
        try tickets.requireOpen()
        let ticket = try tickets.issue(name: request.json().require("name", .string), at: request.now)
        return .json(JSON.Object(["token": ticket.token, "expires_at": ticket.expiresAt]), status: 201)
    }
}
