/// Exchanges a recovery code for a short invitation, which is good for adding one credential and nothing else.
///
/// A code names its own user. So no reply tells whether a username exists, and no stranger's guesses count against one.
struct Recovery: Flow {
    private static let path = "/recovery"
    private static let wrong = Refusal(400, "invalid_code", "the recovery code is wrong, or has been used")

    let services: Services

    var routes: [Route] {
        [
            Route("GET", Self.path, for: .person) { _ in
                Pages(services).page("Use a recovery code", Templates.recover, [:], script: "enrol.js")
            },
            Route("POST", Self.path, redeem),
        ]
    }

    private func redeem(_ request: Request) async throws -> HTTPResponse {
        let typed = try request.json().require("code", .string)
        guard typed.utf8.count <= 100 else { throw Self.wrong }
        let hash = TypedCode.recovery.hash(typed, tagger: services.tagger)
        let limit = request.limitedNetwork.map { AttemptLimit("recovery", $0, maximum: 10, window: 60) }
        // Past the allowance a miss goes uncounted. Refusing instead would let a flood lock everyone out, and a code
        // is far too long to be found that way.
        let invitation = try await database.write { transaction in
            if let limit { try transaction.requireRoom(under: limit, at: request.now) }
            guard let user = try transaction.useRecoveryCode(hash: hash) else {
                guard services.allowances.recoveryGuesses.take(at: request.now) else { throw Self.wrong }
                if let limit { try transaction.countAttempt(against: limit, at: request.now) }
                let record = request.audit(.recoveryFailed)
                if services.allowances.takeFailure(record) { try transaction.insert(record) }
                throw AfterCommit(Self.wrong)
            }
            try transaction.insert(request.audit(.recoveryCodeUsed, user: user.id))
            return try Invitations(services).invite(
                user.id, reason: "recovery", lifetime: 900, request: request, in: transaction)
        }
        return .json(invitation)
    }
}
