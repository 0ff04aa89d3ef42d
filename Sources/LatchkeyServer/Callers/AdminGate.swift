import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport
import LatchkeyVerify

/// Admits the operator: by a token, or by the cookie of someone who may use the console. Every route of the admin API is
/// made here, so none can go without that check, or without naming the duty that it needs.
struct AdminGate: Sendable {
    typealias UserAction = @Sendable (User, Request, Transaction) throws -> HTTPResponse

    let tokens: AdminTokens
    let cookie: SessionCookie
    let failures: FailureLog
    let database: any Database

    /// The handler writes with `Database.commit(asOperatorIn:)`. `parameters` are all that its query may have.
    func route(
        _ method: String, _ path: String, needs duty: Duty, taking parameters: [String] = [],
        _ handle: @escaping Route.Handler
    ) -> Route {
        Route(method, "/admin/api" + path) { request in
            var request = request
            // A request that names a token is judged by the token alone.
            if request.headers["Authorization"] == nil, cookie.sessionID(in: request) != nil {
                request.context.staff = try await admitFromConsole(request, toChange: method != "GET")
            } else {
                request.context.staff = try await admitByToken(request, finding: tokens.holder)
            }
            return try await recordingRefusal(of: request, on: method + " " + path) {
                try request.context.require(duty, to: "use this route")
                try request.refuseParameters(otherThan: parameters)
                return try await handle(request)
            }
        }
    }

    /// A route under `/users/{id}`, whose action runs in one transaction with the user found.
    func onUser(_ method: String, _ path: String, needs duty: Duty, _ action: @escaping UserAction) -> Route {
        let parameters = method == "GET" || path == "/invitations" ? [] : ["confirm"]
        return route(method, "/users/{id}" + path, needs: duty, taking: parameters) { request in
            let id = request[pathValue: "id"]
            guard method != "GET" else {
                return try await database.read { try action(Users.find(id: id, in: $0), request, $0) }
            }
            let find: Work<User> = { transaction in
                let user = try Users.find(id: id, in: transaction)
                try request.context.requireMayChange(user)
                return user
            }
            _ = try await database.read(find)
            try await AccountCaps.enforceIfFarOver(userID: id, context: request.context, database: database)
            return try await database.commit(asOperatorIn: request.context) { try action(find($0), request, $0) }
        }
    }

    /// It takes only a token, and works while the database is busy or away.
    func metricsRoute(_ handle: @escaping Route.Handler) -> Route {
        Route("GET", Endpoint.metrics, in: .memory) { request in
            var request = request
            request.context.staff = try await admitByToken(request, finding: tokens.lastKnownHolder)
            return try await recordingRefusal(of: request, on: "GET " + Endpoint.metrics) {
                try request.context.require(.scrape, to: "read the metrics")
                return try await handle(request)
            }
        }
    }

    /// Whom the cookie stands for. Throws a `StaffError` unless they may use the console.
    func staffMember(of request: Request, toChange: Bool = false) async throws -> Operator {
        guard let id = cookie.sessionID(in: request) else { throw StaffError.signInEnded }
        return try await database.read { try Staff.admit(sessionID: id, toChange: toChange, at: request.now, in: $0) }
    }

    private func admitByToken(_ request: Request, finding holder: (String) async throws -> Operator?) async throws
        -> Operator
    {
        guard let presented = try PresentedToken(headers: request.headers) else {
            throw AccessTokenError(.missingToken, "send the admin token, or an API token, as a Bearer token")
        }
        guard let staff = try await holder(presented.value) else {
            await failures.record(.adminRefused, context: request.context)
            throw AccessTokenError(.invalidToken, "the admin token is wrong, or the API token has ended")
        }
        return staff
    }

    /// An auditor wants to know who has tried what their role does not allow.
    private func recordingRefusal(of request: Request, on route: String, _ handle: () async throws -> HTTPResponse)
        async throws -> HTTPResponse
    {
        do {
            return try await handle()
        } catch let error as Forbidden {
            await failures.record(
                .adminForbidden,
                ["route": route, "id": request.pathValues["id"]?.excerpt, "role": error.role.rawValue],
                context: request.context)
            throw error
        }
    }

    private func admitFromConsole(_ request: Request, toChange: Bool) async throws -> Operator {
        // The cookie also goes with links from other sites, and with any request of a sibling domain.
        guard ["same-origin", "none", nil].contains(request.headers["Sec-Fetch-Site"]) else {
            throw Refusal(403, .invalidOrigin, "the request must come from the console")
        }
        if toChange { try cookie.checkOrigin(of: request) }
        return try await staffMember(of: request, toChange: toChange)
    }
}
