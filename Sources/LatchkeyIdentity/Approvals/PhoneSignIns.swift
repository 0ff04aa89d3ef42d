import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyStore
import LatchkeySupport

/// The browser's side of "Sign in with your phone".
package struct PhoneSignIns: Sendable {
    /// The username has had as many pushes as it may.
    package struct TooManyPushes: Error {
        package let retryAfter: Int64
    }

    package struct Started: Sendable {
        package let id: String
        /// For the user to type on the phone.
        package let number: String
        /// For a QR code. Nil for a push.
        package let token: String?
    }

    package static let lifetime: Int64 = 180
    /// An invitation's token has no dot.
    package static let tokenPrefix = "s."

    private let database: any Database
    /// For one username, in five minutes.
    private let pushLimit: Int64
    private let startsByNetwork = RateLimiter(Rate(perSecond: 1, burst: 120))
    private let starts = NodeRateLimit(perSecond: 50, burst: 2000)

    package init(database: any Database, pushLimit: Int64) {
        self.database = database
        self.pushLimit = pushLimit
    }

    /// With a username it is a push, and otherwise a QR code. The result is the same whether or not the user exists.
    package func start(for username: UsernameKey?, asker: String, browser: String, context: ActionContext) async throws
        -> Started
    {
        // The address's own limit comes first and counts every try, so that one party cannot use up everyone's.
        if let network = context.limitedNetwork { try startsByNetwork.count(network, at: context.now) }
        try starts.count(at: context.now)

        let request = SignInRequest(
            number: Self.randomNumber(), asker: asker, browser: browser, address: context.address ?? "")
        let token = username == nil ? Self.tokenPrefix + Random.token(byteCount: 24) : nil
        return try await database.write { transaction in
            var operation = PendingOperation(
                .signIn(request), createdAt: context.now, deadline: context.now + Self.lifetime)
            operation.tokenHash = token?.bytes.sha256
            if let username { operation.userID = try push(operation, to: username, in: transaction) }
            try transaction.insert(operation)
            return Started(id: operation.id, number: request.number, token: token)
        }
    }

    /// Takes an approved sign-in, once. Nil when it has been taken, or what proved it has ended since.
    package func collect(id: String, in transaction: Transaction) throws -> Authentication? {
        guard var operation = try transaction.operation(id: id), operation.state == .approved,
            let authentication = operation.authentication, try transaction.user(stillProvenBy: authentication) != nil
        else { return nil }
        operation.state = .collected
        try transaction.update(operation)
        return authentication
    }

    /// Returns the user's ID. The limit counts names and not users, so that it too tells nothing.
    private func push(_ operation: PendingOperation, to username: UsernameKey, in transaction: Transaction) throws
        -> String?
    {
        guard pushLimit > 0 else { throw MalformedInput("signing in by push is turned off") }
        let limit = AttemptLimit("sign-in pushes", username.text, maximum: pushLimit, window: 300)
        if let wait = try transaction.wait(for: limit, at: operation.createdAt) {
            throw TooManyPushes(retryAfter: wait)
        }
        try transaction.countAttempt(against: limit, at: operation.createdAt)
        guard let user = try transaction.user(usernameKey: username), !user.isDisabled else { return nil }
        try operation.queuePush(to: transaction.phones(userID: user.id), of: user.id, in: transaction)
        return user.id
    }

    /// From 10 to 99. The remainder of 64 random bits has no bias that could be measured.
    private static func randomNumber() -> String {
        String(10 + Random.bytes(8).reduce(0) { ($0 << 8 | Int($1)) % 90 })
    }
}
